// The C++ side of `test_languages.py`, which describes the protocol.

#include <filesystem>
#include <fstream>
#include <glrmask.hpp>
#include <iostream>
#include <sstream>

using namespace glrmask;
using Path = std::filesystem::path;
using Numbers = std::vector<std::uint32_t>;

namespace {

struct Case {
    std::string format, source, optimization;
    std::vector<Numbers> walks;
};

void read(std::istream &job, std::uint32_t &number) { job >> number; }

void read(std::istream &job, std::string &text);
void read(std::istream &job, Case &test);

template <class T>
void read(std::istream &job, std::vector<T> &list) {
    std::size_t length;
    job >> length;
    list.resize(length);
    for (T &item : list) read(job, item);
}

void read(std::istream &job, std::string &text) {
    Numbers bytes;
    read(job, bytes);
    for (const auto byte : bytes) text += static_cast<char>(byte);
}

void read(std::istream &job, Case &test) {
    read(job, test.format);
    read(job, test.source);
    read(job, test.optimization);
    read(job, test.walks);
}

// Prints a JSON array.
template <class Items, class Print>
void print_each(const Items &items, Print print) {
    const char *separator = "";
    std::cout << '[';
    for (const auto &item : items) {
        std::cout << std::exchange(separator, ",");
        print(item);
    }
    std::cout << ']';
}

Grammar grammar(const Case &test) {
    LarkOptions llm;
    llm.profile = LarkProfile::Llm;
    if (test.format == "ebnf") return Grammar::from_ebnf(test.source);
    if (test.format == "gbnf") return Grammar::from_gbnf(test.source);
    if (test.format == "glrm") return Grammar::from_glrm(test.source);
    if (test.format == "json_schema") return Grammar::from_json_schema(test.source);
    if (test.format == "lark") return Grammar::from_lark(test.source);
    if (test.format == "lark-llm") return Grammar::from_lark(test.source, llm);
    if (test.format == "regex") return Grammar::from_regex(test.source);
    throw std::invalid_argument("unknown format: " + test.format);
}

const std::map<std::string, Optimization> optimizations = {
    {"auto", Optimization::Auto},
    {"balanced", Optimization::Balanced},
    {"fast-build", Optimization::FastBuild},
    {"fast-runtime", Optimization::FastRuntime},
};

std::vector<Constraint> save(const Grammar &grammar, const Vocab &vocab,
                             const BuildOptions &options, Path stem) {
    const auto write = [&](const char *kind, const std::string &artifact) {
        std::ofstream(stem.replace_extension(kind), std::ios::binary) << artifact;
    };
    const auto constraint = grammar.compile(vocab, options);
    SaveOptions external;
    external.external_vocab = true;
    write("embedded", constraint.save());
    write("external", constraint.save(external));
    write("prepared", grammar.prepare(vocab).save());
    return {constraint};
}

std::vector<Constraint> load(const Vocab &vocab, const BuildOptions &options, Path stem) {
    const auto artifact = [&](const char *kind) {
        std::ostringstream bytes;
        bytes << std::ifstream(stem.replace_extension(kind), std::ios::binary).rdbuf();
        return bytes.str();
    };
    return {
        Constraint::load(artifact("embedded")),
        Constraint::load(artifact("external"), &vocab),
        PreparedGrammar::load(artifact("prepared"), &vocab).link(options),
    };
}

bool commit(ConstraintState &state, std::uint32_t token) try {
    state.commit_token(token);
    return true;
} catch (const Error &) {
    return false;
}

void print_trace(const Constraint &constraint, const Case &test) {
    Numbers mask(constraint.mask_len());
    const char *separator = "";
    std::cout << '[';
    for (const auto &walk : test.walks) {
        auto state = constraint.start();
        for (const auto token : walk) {
            state.fill_mask(mask);
            std::cout << std::exchange(separator, ",") << '[';
            print_each(mask, [](auto word) { std::cout << word; });
            std::cout << ',' << commit(state, token) << ',' << state.is_accepting() << ',';
            print_each(state.marker_events(), [](const MarkerEvent &event) {
                std::cout << '[' << event.id << ',' << event.byte_offset << ']';
            });
            std::cout << ']';
        }
    }
    std::cout << ']';
}

}  // namespace

int main(int argument_count, char **arguments) {
    if (argument_count != 4) throw std::invalid_argument("usage: driver JOB save|load FOLDER");
    std::ifstream job(Path(arguments[1]).replace_extension("numbers"));
    job.exceptions(std::ios::failbit);
    std::vector<std::string> tokens;
    std::uint32_t end_token;
    std::vector<Case> cases;
    read(job, tokens);
    read(job, end_token);
    read(job, cases);

    std::vector<TokenEntry> entries;
    for (const auto &token : tokens) entries.push_back({std::uint32_t(entries.size()), token});
    const Vocab vocab(entries);
    const bool saves = arguments[2] == std::string("save");
    std::cout << std::boolalpha;
    print_each(cases, [&](const Case &test) {
        const auto stem = Path(arguments[3]) / std::to_string(&test - cases.data());
        BuildOptions options;
        options.optimization = optimizations.at(test.optimization);
        options.end_tokens = {end_token};
        print_each(saves ? save(grammar(test), vocab, options, stem) : load(vocab, options, stem),
                   [&](const Constraint &constraint) { print_trace(constraint, test); });
    });
}
