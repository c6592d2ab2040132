// Prints how often 1,000 of each call allocate. With any argument it also leaks a state, to show
// that the leak check sees the library's memory.

#include <glrmask.hpp>
#include <iostream>

// AddressSanitizer's, which GCC has no header for.
extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *,
                                                                           std::size_t),
                                                         void (*on_free)(const volatile void *));

namespace {

thread_local int allocations;

template <class Call>
void count(const char *name, Call call) {
    call();
    allocations = 0;
    for (int index = 0; index < 1000; ++index) call();
    const int found = allocations;
    std::cout << name << ' ' << found << std::endl;
}

}  // namespace

int main(int argument_count, char **) {
    __sanitizer_install_malloc_and_free_hooks(
        [](const volatile void *, std::size_t) { ++allocations; }, [](const volatile void *) {});
    const glrmask::Vocab vocab({{0, "a"}, {100'000, "b"}});
    auto state = glrmask::Grammar::from_regex("a*").compile(vocab).start();
    std::vector<std::uint32_t> mask(state.mask_len());
    count("fill_mask", [&] { state.fill_mask(mask); });
    count("commit_token", [&] { state.commit_token(0); });
    count("is_accepting", [&] { state.is_accepting(); });
    count("clone", [&] { state.clone(); });
    if (argument_count > 1) count("leak", [&] { state.clone().release(); });
}
