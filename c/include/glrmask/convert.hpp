// How values cross between C++ and C. Include <glrmask.hpp>.

namespace glrmask::detail {

/// Has `to_c` or `from_c` for a struct, field by field.
template <class T>
struct Record;

template <template <class...> class Template, class T>
inline constexpr bool is = false;

template <template <class...> class Template, class... Parts>
inline constexpr bool is<Template, Template<Parts...>> = true;

template <class Pointer>
using Pointee = std::remove_const_t<std::remove_pointer_t<Pointer>>;

/// One call into C. It keeps alive what the arguments point to.
class Call {
public:
    glrmask_error **error() noexcept { return &error_; }

    void check(glrmask_status status) const {
        if (status != GLRMASK_OK) throw Error(*Owned<glrmask_error>(error_));
    }

    template <class C, class T>
    C to_c(const T &value) {
        if constexpr (is<std::optional, T>) {
            return value ? to_c<C>(*value) : nullptr;
        } else if constexpr (std::is_pointer_v<T>) {
            // C would take an empty state for no constraint, and allow every token.
            if (value && !*value) refuse_empty_object();
            return value ? value->get() : nullptr;
        } else if constexpr (std::is_pointer_v<C>) {
            auto *kept = allocate<Pointee<C>>(1);
            *kept = to_c<Pointee<C>>(value);
            return kept;
        } else if constexpr (std::is_scalar_v<C>) {
            return static_cast<C>(value);
        } else if constexpr (std::is_same_v<C, glrmask_string>) {
            return {value.data(), value.size()};
        } else if constexpr (is<std::pair, T>) {
            return {to_c<glrmask_string>(value.first), to_c<decltype(C::value)>(value.second)};
        } else if constexpr (is<std::vector, T> || is<std::map, T>) {
            return {items<Pointee<decltype(C::items)>>(value), value.size()};
        } else {
            return Record<T>::to_c(*this, value);
        }
    }

    template <class C, class Items>
    const C *items(const Items &all) {
        if constexpr (std::is_same_v<Items, Span<const C>>) {
            return all.data();
        } else {
            C *const first = allocate<C>(all.size()), *next = first;
            for (const auto &item : all) *next++ = to_c<C>(item);
            return first;
        }
    }

private:
    template <class C>
    C *allocate(std::size_t count) {
        std::shared_ptr<C> array(new C[count], std::default_delete<C[]>());
        kept_.push_back(array);
        return array.get();
    }

    [[noreturn]] static void refuse_empty_object() {
        const auto message = glrmask_str("an object is empty, or has been moved from");
        const auto kind = glrmask_str("invalid_argument");
        throw Error({GLRMASK_INVALID_ARGUMENT, message, kind, nullptr, 0, 0, {nullptr, 0}});
    }

    glrmask_error *error_ = nullptr;
    std::vector<std::shared_ptr<void>> kept_;
};

template <class T, class C>
T from_c(const C &c) {
    if constexpr (is<std::optional, T>) {
        return c ? T(from_c<typename T::value_type>(*c)) : T();
    } else if constexpr (std::is_pointer_v<C>) {
        return from_c<T>(*c);
    } else if constexpr (std::is_scalar_v<C>) {
        return static_cast<T>(c);
    } else if constexpr (std::is_same_v<C, glrmask_string>) {
        return T(c.data, c.length);
    } else if constexpr (is<std::pair, T>) {
        return T(from_c<std::string>(c.key), from_c<typename T::second_type>(c.value));
    } else if constexpr (is<std::vector, T> || is<std::map, T>) {
        T all;
        for (std::size_t index = 0; index < c.length; ++index) {
            all.insert(all.end(), from_c<typename T::value_type>(c.items[index]));
        }
        return all;
    } else {
        return Record<T>::from_c(c);
    }
}

/// Takes over a result: an object is adopted, and anything else is copied and freed.
template <class T, class C>
T take(C *result) {
    if constexpr (is<std::optional, T>) {
        return result ? T(take<typename T::value_type>(result)) : T();
    } else if constexpr (std::is_base_of_v<Object<C>, T>) {
        T object;
        object.adopt(result);
        return object;
    } else {
        return from_c<T>(*Owned<C>(result));
    }
}

}  // namespace glrmask::detail
