# The programs that tests/cross runs. They use the library as installed.
cmake_minimum_required(VERSION 3.20)
project(glrmask_tests LANGUAGES C CXX)

find_package(glrmask 0.1 REQUIRED)
find_package(Threads REQUIRED)

function(add_program name source)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE glrmask::shared Threads::Threads)
endfunction()

add_program(api_c api.c)
add_program(api_cpp api.cpp)
add_program(driver ../../tests/cross/driver.cpp)
add_program(memory memory.cpp)
