cmake_minimum_required(VERSION 3.20)
project(glrmask_example LANGUAGES CXX)

add_subdirectory(.. glrmask)

add_executable(batch batch.cpp)
target_compile_features(batch PRIVATE cxx_std_17)
target_link_libraries(batch PRIVATE glrmask::static)
