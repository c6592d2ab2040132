// Decodes a batch of requests under one schema, as a server does. The model is noise, so that only
// the masks make its output JSON.

#include <algorithm>
#include <glrmask.hpp>
#include <iostream>
#include <random>

namespace {

constexpr std::uint32_t end_token = 256, width = end_token + 1;
constexpr std::size_t batch_size = 4;

constexpr auto schema = R"({
    "type": "object",
    "properties": {
        "name": {"type": "string", "pattern": "^[A-Z][a-z]{2,8}$"},
        "age": {"type": "integer", "minimum": 0, "maximum": 120}
    },
    "required": ["name", "age"],
    "additionalProperties": false
})";

struct Request {
    glrmask::ConstraintState state;
    std::string text;
};

// For a real model, use `Vocab::from_tokenizer_json`.
glrmask::Vocab vocab_of_bytes() {
    std::vector<glrmask::TokenEntry> entries;
    for (std::uint32_t id = 0; id < end_token; ++id) entries.push_back({id, {char(id)}});
    glrmask::VocabOptions options;
    options.special_tokens = {{"<|end|>", end_token}};
    options.end_tokens = {end_token};
    return glrmask::Vocab(entries, options);
}

std::vector<float> run_model(std::mt19937 &random) {
    std::vector<float> logits(width);
    for (float &logit : logits) logit = std::normal_distribution<float>()(random);
    return logits;
}

}  // namespace

int main() try {
    const auto vocab = vocab_of_bytes();
    glrmask::JsonSchemaOptions reading;
    reading.whitespace = glrmask::Whitespace::Spaced;
    const auto constraint = glrmask::Grammar::from_json_schema(schema, reading).compile(vocab);

    std::vector<Request> requests(batch_size, {constraint.start(), ""});
    const std::size_t row_words = (width + 31) / 32;
    std::vector<std::uint32_t> masks(batch_size * row_words);
    std::mt19937 random;
    while (!requests.empty()) {
        std::vector<const glrmask::ConstraintState *> states;
        for (const auto &request : requests) states.push_back(&request.state);
        glrmask::fill_masks(states, masks, row_words);

        const std::uint32_t *row = masks.data();
        for (auto &[state, text] : requests) {
            auto logits = run_model(random);
            glrmask::apply_mask(logits, {row, row_words});
            row += row_words;
            const auto best = std::max_element(logits.begin(), logits.end());
            const auto token = static_cast<std::uint32_t>(best - logits.begin());
            state.commit_token(token);
            text += vocab.bytes_of(token).value_or("");
            if (state.is_terminated()) std::cout << text << '\n';
        }
        const auto is_done = [](const Request &request) { return request.state.is_terminated(); };
        requests.erase(std::remove_if(requests.begin(), requests.end(), is_done), requests.end());
    }
} catch (const glrmask::Error &error) {
    std::cerr << error.kind() << ": " << error.what() << '\n';
    return 1;
}
