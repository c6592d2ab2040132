/// Grammar-constrained decoding for C++17, as a wrapper of <glrmask.h> that is all in headers.
///
/// The classes are in <glrmask/generated.hpp>. Each owns its object, a call that fails throws
/// `glrmask::Error`, and bytes are held in `std::string`. The rules for threads are those of C.

#ifndef GLRMASK_HPP
#define GLRMASK_HPP

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "glrmask.h"

namespace glrmask {

/// Why a call failed. `what()` gives the cause and its place, for a person.
class Error : public std::runtime_error {
public:
    /// Copies an error of the C interface.
    explicit Error(const glrmask_error &error)
        : std::runtime_error(text(error.message)), status_(error.status), kind_(text(error.kind)) {
        if (error.pointer) pointer_ = text(*error.pointer);
        if (error.line) line_ = error.line;
        if (error.column) column_ = error.column;
        rows_.assign(error.rows.items, error.rows.items + error.rows.length);
    }

    /// The layer that refused the call, such as `GLRMASK_ENGINE_ERROR`.
    glrmask_status status() const noexcept { return status_; }
    /// The class of the error, such as `unsupported` or `rejected`.
    const std::string &kind() const noexcept { return kind_; }
    /// The JSON pointer to the cause, if it lies in a schema.
    const std::optional<std::string> &pointer() const noexcept { return pointer_; }
    /// The line of the cause, from 1, if it lies in source text.
    std::optional<std::uint64_t> line() const noexcept { return line_; }
    /// Its column, from 1, in Unicode scalars.
    std::optional<std::uint64_t> column() const noexcept { return column_; }
    /// The rows that `fill_masks` could not fill, in ascending order. Any other error has none.
    const std::vector<std::uint64_t> &rows() const noexcept { return rows_; }

private:
    static std::string text(glrmask_string string) { return {string.data, string.length}; }

    glrmask_status status_;
    std::string kind_;
    std::optional<std::string> pointer_;
    std::optional<std::uint64_t> line_, column_;
    std::vector<std::uint64_t> rows_;
};

/// The caller's array, as an argument: any contiguous container, `{pointer, length}`, or for
/// constant items `{a, b, c}`. It owns nothing.
template <class T>
class Span {
public:
    Span() noexcept = default;
    Span(T *data, std::size_t size) noexcept : data_(data), size_(size) {}
    Span(std::initializer_list<std::remove_const_t<T>> items) noexcept
        : Span(items.begin(), items.size()) {}
    template <class Items, class Data = decltype(std::data(std::declval<Items &>())),
              class = std::enable_if_t<std::is_convertible_v<Data, T *>>>
    Span(Items &&items) noexcept : Span(std::data(items), std::size(items)) {}

    T *data() const noexcept { return data_; }
    std::size_t size() const noexcept { return size_; }
    T *begin() const noexcept { return data_; }
    T *end() const noexcept { return data_ + size_; }

private:
    T *data_ = nullptr;
    std::size_t size_ = 0;
};

namespace detail {

struct Free {
    void operator()(const void *owned) const noexcept { glrmask_free(owned); }
};

template <class C>
using Owned = std::unique_ptr<C, Free>;

}  // namespace detail

/// The owner of a C object. One that is default-constructed or moved from is empty, and to use it
/// throws.
template <class C>
class Object {
public:
    Object() noexcept = default;
    Object(Object &&) noexcept = default;
    Object &operator=(Object &&) noexcept = default;

    explicit operator bool() const noexcept { return object_ != nullptr; }
    /// The C object, which this still owns.
    C *get() noexcept { return object_.get(); }
    const C *get() const noexcept { return object_.get(); }
    /// The C object, which is now yours to free.
    C *release() noexcept { return object_.release(); }
    /// Frees the object, and owns `object` instead.
    void adopt(C *object) noexcept { object_.reset(object); }

protected:
    ~Object() = default;

private:
    detail::Owned<C> object_;
};

}  // namespace glrmask

#include "glrmask/convert.hpp"
#include "glrmask/generated.hpp"

#endif
