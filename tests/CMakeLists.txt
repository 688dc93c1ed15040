# One program per folder, made of its *_test.cpp files.
enable_language(CXX)
find_package(GTest REQUIRED)

file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM tests REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)

foreach(folder IN LISTS folders)
    set(sources ${tests})
    list(FILTER sources INCLUDE REGEX "^${folder}/")
    add_executable(${folder}_tests ${sources})
    target_include_directories(${folder}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_options(${folder}_tests PRIVATE -O1)
    target_link_libraries(${folder}_tests PRIVATE tern GTest::gtest_main)
    set_target_properties(${folder}_tests PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
    add_test(NAME ${folder} COMMAND ${folder}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
