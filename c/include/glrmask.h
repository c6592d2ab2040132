/// Grammar-constrained decoding: at every step, exactly the tokens that may come next.
///
/// This file has the rules for every call. The calls themselves are in <glrmask/generated.h>.
///
/// Calls. Each returns a status, and writes what it makes to `*result`. If it fails, `*result` is
/// zero or NULL. `error` may be NULL; otherwise `*error` becomes NULL, or the details of a failure.
/// Nothing unwinds out of a call.
///
/// Ownership. A pointer that is written to `*result` or `*error` is yours: pass it to
/// `glrmask_free` once. Objects keep alive what they need, so they can be freed in any order. The
/// library keeps no pointer that you pass to it.
///
/// Arguments. A pointer is NULL, or valid until the call returns. NULL is for an optional value,
/// for options, and for an array of length 0. A length counts items, not bytes.
///
/// Options. NULL means the defaults. Otherwise start from the struct's `_INIT` macro, and change
/// what you need. Later releases give their defaults to the options that your header lacks.
///
/// Threads. Any thread may make any call, on any object, at any time; calls that change one object
/// take turns. Do not free an object, or touch an array, that a call in progress is using.

#ifndef GLRMASK_H
#define GLRMASK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/// How a call ended. Later releases may add ways to fail.
typedef uint32_t glrmask_status;
enum {
    GLRMASK_OK = 0,
    /// An argument was refused before it reached the engine. Nothing was changed.
    GLRMASK_INVALID_ARGUMENT = 1,
    /// The engine refused a vocabulary, a grammar, a commit, a batch or an artifact.
    GLRMASK_ENGINE_ERROR = 2,
    /// The array given to `glrmask_constraint_state_fill_mask` is too short.
    GLRMASK_BUFFER_TOO_SMALL = 3,
    /// A fault in the library was contained. Free the object concerned.
    GLRMASK_PANIC = 4
};

/// UTF-8 text, which may hold NULs. Yours needs no NUL after it, and the library's always has one.
typedef struct glrmask_string {
    const char *data;
    size_t length;
} glrmask_string;

/// The same, for bytes that need not be UTF-8.
typedef glrmask_string glrmask_bytes;

/// Why a call failed.
typedef struct glrmask_error {
    /// What the call returned.
    glrmask_status status;
    /// The cause and its place, for a person.
    glrmask_string message;
    /// The class of the error, such as `unsupported` or `rejected`.
    glrmask_string kind;
    /// The JSON pointer to the cause, or NULL if it does not lie in a schema.
    const glrmask_string *pointer;
    /// The line of the cause, from 1, or 0 if it does not lie in source text.
    uint64_t line;
    /// Its column, from 1, in Unicode scalars, or 0.
    uint64_t column;
    /// The rows that `glrmask_fill_masks` could not fill, in ascending order. Any other error has none.
    struct {
        const uint64_t *items;
        size_t length;
    } rows;
} glrmask_error;

/// A view of the text before a NUL. It copies nothing. NULL gives a string that every call refuses.
static inline glrmask_string glrmask_str(const char *text) {
    glrmask_string string = {text, text ? strlen(text) : 1};
    return string;
}

/// Frees an object, a result or an error, with all that it points to. NULL is ignored.
void glrmask_free(const void *owned);

#include "glrmask/generated.h"

#ifdef __cplusplus
}
#endif

#endif
