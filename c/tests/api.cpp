// What a server does through the C++ classes, and how they own their objects.

#include <array>
#include <cstdlib>
#include <glrmask.hpp>
#include <iostream>
#include <thread>

#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define THROWN(...) thrown([&] { __VA_ARGS__; }, __LINE__)

using namespace glrmask;
using Ids = std::vector<std::uint32_t>;

namespace {

constexpr std::uint32_t end = 256, call = 257;

void check(bool holds, const char *what, int line) {
    if (holds) return;
    std::cerr << "api.cpp:" << line << ": " << what << '\n';
    std::exit(1);
}

template <class Action>
Error thrown(Action action, int line) {
    try {
        action();
    } catch (const Error &error) {
        return error;
    }
    check(false, "nothing was thrown", line);
    std::abort();
}

std::vector<TokenEntry> every_byte() {
    std::vector<TokenEntry> entries;
    for (std::uint32_t id = 0; id < 256; ++id) entries.push_back({id, {char(id)}});
    return entries;
}

Vocab vocab_of_bytes() {
    VocabOptions options;
    options.special_tokens = {{"<|end|>", end}, {"<tool_call>", call}};
    options.end_tokens = {end};
    return Vocab(every_byte(), options);
}

const Vocab vocab = vocab_of_bytes();

Ids allowed(const ConstraintState &state) {
    Ids ids, mask = state.mask();
    for (std::uint32_t id = 0; id < 32 * mask.size(); ++id) {
        if (mask[id / 32] >> id % 32 & 1) ids.push_back(id);
    }
    return ids;
}

std::string forced(const Grammar &grammar) { return grammar.compile(vocab).start().forced_bytes(); }

void test_a_tokenizer_is_read() {
    TokenizerOptions options;
    options.end_tokens = IdsAndNames{{0}, {"</s>"}};
    const auto read = Vocab::from_tokenizer_json(R"({
        "model": {"type": "BPE", "vocab": {"a": 0, "Ġb": 1}, "merges": []},
        "decoder": {"type": "ByteLevel"},
        "added_tokens": [{"id": 2, "content": "</s>", "special": true}]
    })",
                                                 options);
    CHECK(read.bytes_of(1) == " b" && !read.bytes_of(2) && read.end_tokens() == Ids{0, 2});
    CHECK(read.special_tokens() == std::map<std::string, std::uint32_t>{{"</s>", 2}});
    CHECK(read != vocab && vocab == vocab_of_bytes());
    CHECK(Vocab({{0, "a"}}).size() == 1 && Vocab({{0, "a"}, {9, "b"}}).extent() == 10);
}

void test_every_format_takes_its_options() {
    const std::string with_nul("a\0b", 3);
    CHECK(forced(Grammar::from_choices({with_nul + "c", with_nul + "d"})) == with_nul);
    CHECK(forced(Grammar::from_ebnf(R"(start ::= "ebnf")")) == "ebnf");
    GlrmOptions tight;
    tight.max_ignored = 1;
    const auto padded = R"(start s ignore PAD t PAD = "-" nt s = "x")";
    auto after_pad = Grammar::from_glrm_with(padded, tight).compile(vocab).start();
    after_pad.commit_bytes("-");
    CHECK(after_pad.forced_bytes() == "x");
    EbnfOptions longest;
    longest.lexing = Lexing::Longest;
    CHECK(forced(Grammar::from_ebnf_with("s ::= N '1' | 'left'\nN ::= '1'+", longest)) == "left");
    CHECK(
        forced(Grammar::from_structural_tag(
            R"({"type": "structural_tag", "format": {"type": "const_string", "value": "tag"}})")) ==
        "tag");

    JsonSchemaOptions spaced;
    spaced.whitespace = Whitespace::Spaced;
    spaced.resources = {{"urn:pair", R"({"const": [true, null]})"}};
    CHECK(forced(Grammar::from_json_schema(R"({"$ref": "urn:pair"})", spaced)) == "[true, null]");

    LarkOptions llm;
    llm.profile = LarkProfile::Llm;
    llm.token_names = {{"mine", {7, call}}};
    CHECK(allowed(Grammar::from_lark("start: <|mine|>", llm).compile(vocab).start()) ==
          Ids{7, call});

    LarkOptions importing;
    importing.imports = {{"parts", "pair: \"ab\""}};
    CHECK(forced(Grammar::from_lark("start: pair\n%import parts.pair", importing)) == "ab");

    ToolOptions one;
    one.style = ToolStyle::Llama3;
    one.tool_choice = R"({"name": "g"})";
    auto state =
        Grammar::from_tools(R"([{"name": "f"}, {"name": "g"}])", one).compile(vocab).start();
    state.commit_bytes(R"({"n)");
    CHECK(state.forced_bytes().rfind(R"(ame": "g")", 0) == 0);
}

void test_a_reply_is_parsed_in_the_style_of_the_chat_template() {
    VocabOptions options;
    options.chat_template = "{{ '<tool_call><function=f><parameter=k>' }}";
    const Vocab coder(every_byte(), options);
    CHECK(coder.tool_style() == ToolStyle::Qwen3Coder);

    const auto *tools = R"([{"name": "f", "parameters": {"properties": {"n": {}}}}])";
    BuildOptions thinking;
    thinking.reasoning = Reasoning::Started;
    const auto constraint = Grammar::from_tools(tools).compile(coder, thinking);
    const auto reply = constraint.parse_reply(
        "Hm.</think><tool_call>\n<function=f>\n<parameter=n>\n7\n</parameter>\n</function>\n</tool_call>");
    CHECK(reply.reasoning == "Hm." && !reply.content && reply.tool_calls.size() == 1);
    CHECK(reply.tool_calls[0].name == "f" && reply.tool_calls[0].arguments == R"({"n": 7})");
    CHECK(THROWN(constraint.parse_tokens({0})).kind() == "rejected");
}

void test_slots_are_bound_before_and_after_preparing() {
    auto parent = Grammar::from_glrm(
        "glrm 1; start s; extern token a; extern token b; extern grammar c; nt s = (a | b) c;");
    CHECK(THROWN(parent.compile(vocab)).kind() == "unbound_slot");
    parent.bind("a", Token(call));
    parent.bind("b", vocab.token_ranges({{3, 5}}));

    auto prepared = PreparedGrammar::load(parent.prepare(vocab).save());
    const auto slots = prepared.requirements();
    CHECK(slots.size() == 1 && slots[0].name == "c" && slots[0].kind == SlotKind::Grammar);
    const auto child = Grammar::from_regex("child");
    prepared.bind("c", child.prepare(vocab));
    parent.bind("c", child);
    for (const auto &constraint : {prepared.link(), parent.compile(vocab)}) {
        auto state = constraint.start();
        CHECK(allowed(state) == Ids{3, 4, 5, call});
        state.commit_token(call);
        CHECK(state.forced_bytes() == "child");
    }
    CHECK(allowed(Grammar::exact(vocab.tokens({9, 2})).compile(vocab).start()) == Ids{2, 9});
}

void test_drafts_are_tried_and_undone() {
    StartOptions options;
    options.end_tokens = {call};
    auto state = Grammar::from_regex("ab").compile(vocab).start(options);
    CHECK(state.validate_tokens({'a', 'x'}) == 1 && !state.try_commit_tokens(Ids{'a', 'x'}));
    CHECK(state.try_commit_tokens(std::array<std::uint32_t, 3>{'a', 'b', call}));
    CHECK(state.is_terminated());
    state.rollback(2);
    const Error error = THROWN(state.commit_token('x'));
    CHECK(error.status() == GLRMASK_ENGINE_ERROR && error.kind() == "rejected");
    CHECK(state.is_rejected() && !error.pointer() && !error.line() && !error.column());
    state.rollback(1);
    CHECK(allowed(state) == Ids{'b'});
    state.reset();
    CHECK(allowed(state) == Ids{'a'});
}

void test_a_budget_ends_the_text_in_time() {
    const auto constraint = Grammar::from_regex("a+b").compile(vocab);
    StartOptions options;
    options.end_tokens = {call};
    options.max_tokens = 3;
    auto state = constraint.start(options);
    CHECK(state.completion() == Ids{'a', 'b'} && state.try_commit_tokens(Ids{'a'}));
    CHECK(allowed(state) == Ids{'b'} && state.tokens_left() == 2u && !state.was_narrowed());
    state.commit_token('b');
    CHECK(state.was_cut_short() && !constraint.start().tokens_left());
    options.max_tokens = 2;
    CHECK(THROWN(constraint.start(options)).kind() == "invalid_argument");
}

void test_errors_keep_their_details() {
    const Error syntax = THROWN(Grammar::from_gbnf("\nroot ::= )").check());
    CHECK(syntax.kind() == "syntax" && syntax.line() == 2u && syntax.column() == 10u);
    CHECK(THROWN(Grammar::from_json_schema(R"({"type": 1})").check()).pointer() == "/type");
    CHECK(THROWN(Grammar::from_regex("\xff")).what() ==
          std::string("pattern is not UTF-8 at byte 0"));

    BuildOptions options;
    options.limits.emplace().source_bytes = 2;
    CHECK(THROWN(Grammar::from_regex("abc").compile(vocab, options)).kind() == "limit");

    SaveOptions small;
    small.external_vocab = true;
    const auto artifact = Grammar::from_regex("a").compile(vocab).save(small);
    CHECK(THROWN(Constraint::load(artifact)).kind() == "vocab_mismatch");
    CHECK(THROWN(Constraint::load(artifact.substr(1), &vocab)).kind() == "invalid_artifact");
    CHECK(Constraint::load(artifact, &vocab).vocab() == vocab);
}

void test_objects_are_values() {
    static_assert(std::is_nothrow_move_constructible_v<ConstraintState>);
    auto first = Grammar::from_regex("ab").compile(vocab).start();
    auto copy = first;
    first.commit_token('a');
    CHECK(allowed(copy) == Ids{'a'});
    copy = first;
    CHECK(allowed(copy) == Ids{'b'});

    const auto *object = first.get();
    auto moved = std::move(first);
    CHECK(moved.get() == object && !first && !ConstraintState(first));
    CHECK(THROWN(first.commit_token('b')).status() == GLRMASK_INVALID_ARGUMENT);
    // An empty state must not pass for the null that allows everything.
    Ids masks(2 * moved.mask_len());
    CHECK(THROWN(fill_masks({&moved, &first}, masks, moved.mask_len())).kind() ==
          "invalid_argument");
    fill_masks({&moved, nullptr}, masks, moved.mask_len());
    CHECK(masks['b' / 32] == 1u << 'b' % 32 && masks.back() == UINT32_MAX);

    first.adopt(moved.release());
    CHECK(first.get() == object && !moved);
}

void test_failed_rows_are_named() {
    BuildOptions strict;
    strict.optimization = Optimization::FastBuild;
    strict.limits.emplace().step_work = 1;
    const auto grammar = Grammar::from_ebnf("s ::= 'a' | 'b' s 'c'");
    const auto good = grammar.compile(vocab).start(), costly = grammar.compile(vocab, strict).start();
    Ids masks(2 * good.mask_len(), 7), expected = good.mask();
    expected.resize(masks.size());
    const auto error = THROWN(fill_masks({&good, &costly}, masks, good.mask_len()));
    CHECK(error.kind() == "limit" && error.rows() == std::vector<std::uint64_t>{1});
    CHECK(masks == expected);
}

void test_threads_share_objects() {
    const auto grammar = Grammar::from_json_schema(R"({"type": "array"})");
    const std::string text = R"([1, {"a": ["b", null]}, -2.5e3])";
    const auto trace = [&](const Constraint &constraint) {
        std::vector<Ids> masks;
        auto state = constraint.start();
        for (const char byte : text) {
            masks.push_back(state.mask());
            state.commit_token(static_cast<unsigned char>(byte));
        }
        return masks;
    };
    const auto expected = trace(grammar.compile(vocab));

    // Its tables are empty, so the threads build them together.
    BuildOptions lazy;
    lazy.optimization = Optimization::FastBuild;
    const auto constraint = grammar.compile(vocab, lazy);
    constexpr int thread_count = 8, commits = 500;
    auto counter = Grammar::from_regex("a{4000}").compile(vocab).start();
    std::vector<std::thread> threads;
    for (int index = 0; index < thread_count; ++index) {
        threads.emplace_back([&] {
            CHECK(trace(constraint) == expected && trace(grammar.compile(vocab)) == expected);
            for (int count = 0; count < commits; ++count) counter.commit_token('a');
            CHECK(THROWN(constraint.start().commit_token('x')).kind() == "rejected");
        });
    }
    for (auto &thread : threads) thread.join();
    CHECK(allowed(counter) == Ids{end});
}

}  // namespace

int main() {
    test_a_tokenizer_is_read();
    test_every_format_takes_its_options();
    test_a_reply_is_parsed_in_the_style_of_the_chat_template();
    test_slots_are_bound_before_and_after_preparing();
    test_drafts_are_tried_and_undone();
    test_a_budget_ends_the_text_in_time();
    test_errors_keep_their_details();
    test_objects_are_values();
    test_failed_rows_are_named();
    test_threads_share_objects();
}
