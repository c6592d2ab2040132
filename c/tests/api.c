// What only C can get wrong: pointers, lengths, numbers for enums, options and ownership.

#include <glrmask.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) check_status(call, GLRMASK_OK, NULL, __LINE__)
#define FAILS(call, status, message) check_status(call, status, message, __LINE__)
#define REFUSED(call, message) FAILS(call, GLRMASK_INVALID_ARGUMENT, message)

enum { YES, NO, LONE_BYTE, END = 40, MASK_WORDS = 2 };

static glrmask_error *error;

static void check(bool holds, const char *what, int line) {
    if (holds) return;
    fprintf(stderr, "api.c:%d: %s\n", line, what);
    exit(1);
}

static bool is(glrmask_string string, const char *text) {
    return string.length == strlen(text) && strcmp(string.data, text) == 0;
}

static void check_status(glrmask_status found, glrmask_status status, const char *part, int line) {
    const char *message = error ? error->message.data : "there is no error";
    check(found == status && !error == !part, message, line);
    check(!error || (error->status == status && strstr(message, part)), message, line);
    glrmask_free(error);
}

static glrmask_vocab *new_vocab(void) {
    const glrmask_token_entry entries[] = {
        {YES, {"yes", 3}}, {NO, {"no", 2}}, {LONE_BYTE, {"\xff", 1}}};
    const glrmask_u32_entry names[] = {{{"<end>", 5}, END}, {{"<a>", 3}, END - 1}};
    const glrmask_u32_map special = {names, COUNT(names)};
    const uint32_t end = END;
    glrmask_vocab_options options = GLRMASK_VOCAB_OPTIONS_INIT;
    options.special_tokens = &special;
    options.end_tokens = (glrmask_u32_list){&end, 1};
    glrmask_vocab *vocab;
    OK(glrmask_vocab_new(entries, COUNT(entries), &options, &vocab, &error));
    return vocab;
}

static glrmask_grammar *new_regex(const char *pattern) {
    glrmask_grammar *grammar;
    OK(glrmask_grammar_from_regex(glrmask_str(pattern), &grammar, &error));
    return grammar;
}

// Frees all that the state was made from, which it must outlive.
static glrmask_constraint_state *start(glrmask_grammar *grammar, const glrmask_build_options *how) {
    glrmask_vocab *vocab = new_vocab();
    glrmask_constraint *constraint;
    glrmask_constraint_state *state;
    OK(glrmask_grammar_compile(grammar, vocab, how, &constraint, &error));
    glrmask_free(vocab);
    glrmask_free(grammar);
    OK(glrmask_constraint_start(constraint, NULL, &state, &error));
    glrmask_free(constraint);
    return state;
}

static uint64_t allowed(const glrmask_constraint_state *state) {
    uint32_t mask[MASK_WORDS];
    OK(glrmask_constraint_state_fill_mask(state, mask, MASK_WORDS, &error));
    return mask[0] | (uint64_t)mask[1] << 32;
}

static uint64_t only(int token) { return (uint64_t)1 << token; }

static void test_nothing_that_is_passed_in_is_kept(void) {
    char *source = malloc(3);
    memcpy(source, "yes", 3);
    glrmask_grammar *grammar;
    OK(glrmask_grammar_from_regex((glrmask_string){source, 3}, &grammar, &error));
    free(source);
    glrmask_constraint_state *state = start(grammar, NULL), *copy;
    OK(glrmask_constraint_state_clone(state, &copy, &error));
    OK(glrmask_constraint_state_commit_token(state, YES, &error));
    CHECK(allowed(state) == only(END));
    glrmask_free(state);
    CHECK(allowed(copy) == only(YES));
    glrmask_free(copy);
    glrmask_free(NULL);
}

static void test_results_outlive_their_objects(void) {
    glrmask_vocab *vocab = new_vocab();
    glrmask_u32_map *special;
    glrmask_bytes *bytes, *none;
    OK(glrmask_vocab_special_tokens(vocab, &special, &error));
    OK(glrmask_vocab_bytes_of(vocab, LONE_BYTE, &bytes, &error));
    OK(glrmask_vocab_bytes_of(vocab, END, &none, &error));
    glrmask_free(vocab);
    CHECK(special->length == 2 && is(special->items[0].key, "<a>"));
    CHECK(is(special->items[1].key, "<end>") && special->items[1].value == END);
    CHECK(is(*bytes, "\xff") && !none);
    glrmask_free(special);
    glrmask_free(bytes);

    glrmask_grammar *grammar;
    glrmask_requirement_list *slots;
    const char *source = "glrm 1; start s;\nextern token x; nt s = x;";
    OK(glrmask_grammar_from_glrm(glrmask_str(source), &grammar, &error));
    OK(glrmask_grammar_requirements(grammar, &slots, &error));
    glrmask_free(grammar);
    const glrmask_requirement *slot = slots->items[0];
    CHECK(slots->length == 1 && is(slot->name, "x") && slot->kind == GLRMASK_SLOT_KIND_TOKEN);
    CHECK(slot->path.length == 1 && is(slot->path.items[0], "x") && slot->source_span->line == 2);
    glrmask_free(slots);
}

static void test_errors_have_a_kind_and_a_place(void) {
    glrmask_grammar *grammar;
    glrmask_string_list *warnings;
    OK(glrmask_grammar_from_gbnf(glrmask_str("root ::= a\na ::= \"é\" )"), &grammar, &error));
    CHECK(glrmask_grammar_check(grammar, NULL, &warnings, &error) == GLRMASK_ENGINE_ERROR);
    CHECK(is(error->kind, "syntax") && error->line == 2 && error->column == 11);
    CHECK(!error->pointer && !warnings);
    glrmask_free(error);
    CHECK(glrmask_grammar_check(grammar, NULL, &warnings, NULL) == GLRMASK_ENGINE_ERROR);
    glrmask_free(grammar);

    const char *schema = "{\"properties\": {\"a\": {\"type\": \"text\"}}}";
    OK(glrmask_grammar_from_json_schema(glrmask_str(schema), NULL, &grammar, &error));
    CHECK(glrmask_grammar_check(grammar, NULL, &warnings, &error) == GLRMASK_ENGINE_ERROR);
    CHECK(is(*error->pointer, "/properties/a/type"));
    glrmask_free(error);
    glrmask_free(grammar);
}

static void test_a_mismatch_is_explained(void) {
    glrmask_grammar *grammar;
    glrmask_mismatch_list *found;
    const char *schema = "{\"items\": {\"maximum\": 30}}";
    OK(glrmask_grammar_from_json_schema(glrmask_str(schema), NULL, &grammar, &error));
    OK(glrmask_grammar_explain(grammar, glrmask_str("[1,41,"), NULL, &found, &error));
    glrmask_free(grammar);
    CHECK(found->length == 2 && is(found->items[0]->pointer, "/1"));
    CHECK(is(found->items[0]->message, "41 is over maximum 30"));
    CHECK(is(*found->items[0]->schema_pointer, "/items/maximum"));
    CHECK(!found->items[1]->schema_pointer);
    glrmask_free(found);
}

static void test_null_is_refused_by_name(void) {
    glrmask_grammar *grammar = new_regex("yes"), *other = grammar;
    glrmask_constraint *constraint;
    glrmask_vocab *vocab;
    REFUSED(glrmask_grammar_clone(NULL, &other, &error), "self must not be NULL");
    CHECK(!other);
    REFUSED(glrmask_grammar_compile(grammar, NULL, NULL, &constraint, &error), "vocab must not");
    REFUSED(glrmask_grammar_bind_token(grammar, glrmask_str("t"), NULL, NULL, &error),
            "value must not");
    REFUSED(glrmask_grammar_from_regex(glrmask_str(NULL), &other, &error), "pattern is NULL");
    REFUSED(glrmask_vocab_new(NULL, 2, NULL, &vocab, &error),
            "entries is NULL, but its length is 2");
    const glrmask_token_entry entries[] = {{0, {"a", 1}}, {1, {NULL, 1}}};
    REFUSED(glrmask_vocab_new(entries, 2, NULL, &vocab, &error), "entries[1].spelling is NULL");

    glrmask_constraint_state *state = start(grammar, NULL);
    const uint32_t yes = YES;
    bool took;
    REFUSED(glrmask_constraint_state_try_commit_tokens(state, &yes, 1, NULL, &error),
            "result must");
    OK(glrmask_constraint_state_try_commit_tokens(state, NULL, 0, &took, &error));
    CHECK(took && allowed(state) == only(YES));
    glrmask_free(state);
}

static void test_invalid_values_are_refused_by_name(void) {
    glrmask_grammar *grammar;
    const glrmask_string choices[] = {{"a", 1}, {"ab\xc3", 3}};
    REFUSED(glrmask_grammar_from_choices(choices, 2, &grammar, &error),
            "choices[1] is not UTF-8 at byte 2");
    REFUSED(glrmask_grammar_from_choices(choices, (size_t)-1, &grammar, &error),
            "choices cannot have a length of");

    const glrmask_string schema = glrmask_str("{}");
    glrmask_json_schema_options options = GLRMASK_JSON_SCHEMA_OPTIONS_INIT;
    options.key_order = 0;
    REFUSED(glrmask_grammar_from_json_schema(schema, &options, &grammar, &error),
            "options.key_order must be a constant of glrmask_key_order, not 0");
    options.key_order = 99;
    REFUSED(glrmask_grammar_from_json_schema(schema, &options, &grammar, &error), "not 99");

    const glrmask_string_entry twice[] = {{{"a", 1}, {"{}", 2}}, {{"a", 1}, {"{}", 2}}};
    options.key_order = GLRMASK_KEY_ORDER_ANY;
    options.resources = &(glrmask_string_map){twice, 2};
    REFUSED(glrmask_grammar_from_json_schema(schema, &options, &grammar, &error),
            "options.resources has the key \"a\" twice");
}

static void test_masks_stay_within_their_arrays(void) {
    glrmask_constraint_state *state = start(new_regex("no"), NULL);
    uint32_t mask[7] = {7, 7, 7, 7, 7, 7, 7};
    uint32_t *misaligned = (uint32_t *)((uintptr_t)mask + 1);
    REFUSED(glrmask_constraint_state_fill_mask(state, misaligned, 2, &error), "aligned to 4 bytes");
    REFUSED(glrmask_constraint_state_fill_mask(state, NULL, 2, &error), "bitmask is NULL");
    FAILS(glrmask_constraint_state_fill_mask(state, mask, 1, &error), GLRMASK_BUFFER_TOO_SMALL,
          "2 are needed");
    const glrmask_constraint_state *batch[] = {NULL, state};
    FAILS(glrmask_fill_masks(batch, 2, mask, 3, 2, &error), GLRMASK_ENGINE_ERROR, "2 rows of 2");
    CHECK(mask[0] == 7 && mask[1] == 7 && mask[2] == 7);

    OK(glrmask_constraint_state_fill_mask(state, mask, 3, &error));
    CHECK(mask[0] == only(NO) && mask[1] == 0 && mask[2] == 0 && mask[3] == 7);
    OK(glrmask_fill_masks(batch, 2, mask, 7, 3, &error));
    CHECK(mask[2] == UINT32_MAX && mask[3] == only(NO) && mask[5] == 0 && mask[6] == 7);

    float logits[] = {1, 2, 3, 4};
    OK(glrmask_apply_mask(logits, 3, &mask[3], 3, &error));
    CHECK(logits[0] == -INFINITY && logits[1] == 2 && logits[2] == -INFINITY && logits[3] == 4);
    glrmask_free(state);
}

static void test_failed_rows_are_named_and_allow_nothing(void) {
    const uint32_t far_end = 32 * MASK_WORDS;
    glrmask_build_options options = GLRMASK_BUILD_OPTIONS_INIT;
    options.end_tokens = &(glrmask_u32_list){&far_end, 1};
    glrmask_constraint_state *good = start(new_regex("no"), NULL);
    glrmask_constraint_state *too_wide = start(new_regex("no"), &options);
    const glrmask_constraint_state *batch[] = {too_wide, good, too_wide};
    uint32_t masks[] = {7, 7, 7, 7, 7, 7};
    const glrmask_status status = glrmask_fill_masks(batch, 3, masks, 6, MASK_WORDS, &error);
    CHECK(error->rows.length == 2 && error->rows.items[0] == 0 && error->rows.items[1] == 2);
    FAILS(status, GLRMASK_ENGINE_ERROR, "in row 0");
    CHECK(masks[0] == 0 && masks[2] == only(NO) && masks[4] == 0);
    glrmask_free(good);
    glrmask_free(too_wide);
}

static void test_options_from_other_releases(void) {
    // A header that had only `optimization` would leave anything at all where the rest now are.
    glrmask_build_options options;
    memset(&options, 0xab, sizeof options);
    options.field_count = 2;
    options.optimization = GLRMASK_OPTIMIZATION_FAST_BUILD;
    glrmask_constraint_state *state = start(new_regex(""), &options);
    CHECK(allowed(state) == only(END));
    glrmask_free(state);

    // An empty list is not an omitted one.
    options.field_count = 3;
    options.end_tokens = &(glrmask_u32_list){NULL, 0};
    state = start(new_regex("no|"), &options);
    CHECK(allowed(state) == only(NO));
    glrmask_free(state);

    glrmask_grammar *grammar = new_regex("yes");
    glrmask_string_list *warnings;
    glrmask_limits limits = GLRMASK_LIMITS_INIT;
    glrmask_check_options checking = GLRMASK_CHECK_OPTIONS_INIT;
    checking.limits = &limits;
    limits.source_bytes = &(uint64_t){2};
    FAILS(glrmask_grammar_check(grammar, &checking, &warnings, &error), GLRMASK_ENGINE_ERROR,
          "source_bytes");
    ++limits.field_count;
    REFUSED(glrmask_grammar_check(grammar, &checking, &warnings, &error),
            "no newer than the library");
    memset(&limits, 0, sizeof limits);
    REFUSED(glrmask_grammar_check(grammar, &checking, &warnings, &error),
            "options.limits must start as GLRMASK_LIMITS_INIT");
    glrmask_free(grammar);
}

static void test_ranges_include_both_ends(void) {
    const uint32_t top = UINT32_MAX, ids[] = {5, 6, top - 1, top};
    glrmask_vocab_options options = GLRMASK_VOCAB_OPTIONS_INIT;
    options.exact_only_ids = (glrmask_u32_list){ids, COUNT(ids)};
    glrmask_vocab *vocab;
    OK(glrmask_vocab_new(NULL, 0, &options, &vocab, &error));

    const glrmask_inclusive_range given[] = {{top, top}, {5, 5}, {top - 1, top}};
    glrmask_exact_tokens *tokens;
    glrmask_inclusive_range_list *ranges;
    uint64_t size;
    OK(glrmask_vocab_token_ranges(vocab, given, COUNT(given), &tokens, &error));
    OK(glrmask_exact_tokens_size(tokens, &size, &error));
    OK(glrmask_exact_tokens_ranges(tokens, &ranges, &error));
    CHECK(size == 3 && ranges->length == 2);
    CHECK(ranges->items[0].first == 5 && ranges->items[0].last == 5);
    CHECK(ranges->items[1].first == top - 1 && ranges->items[1].last == 4294967295u);
    glrmask_free(ranges);
    glrmask_free(tokens);

    const glrmask_inclusive_range reversed = {6, 5}, unknown = {5, 7};
    FAILS(glrmask_vocab_token_ranges(vocab, &reversed, 1, &tokens, &error), GLRMASK_ENGINE_ERROR,
          "is empty");
    FAILS(glrmask_vocab_token_ranges(vocab, &unknown, 1, &tokens, &error), GLRMASK_ENGINE_ERROR,
          "token 7 is not in the vocabulary");
    glrmask_free(vocab);
}

int main(void) {
    test_nothing_that_is_passed_in_is_kept();
    test_results_outlive_their_objects();
    test_errors_have_a_kind_and_a_place();
    test_a_mismatch_is_explained();
    test_null_is_refused_by_name();
    test_invalid_values_are_refused_by_name();
    test_masks_stay_within_their_arrays();
    test_failed_rows_are_named_and_allow_nothing();
    test_options_from_other_releases();
    test_ranges_include_both_ends();
}
