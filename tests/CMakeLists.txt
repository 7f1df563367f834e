find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS context)
include(GoogleTest)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PRIVATE SLUICE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(test_support PUBLIC sluice_formats GTest::gmock_main rapidcheck Boost::context)
set_source_files_properties(support/emulated_block.cpp PROPERTIES COMPILE_OPTIONS -O3)

# One program for each folder of src/ that has tests, and one for every executor. Further arguments
# are libraries.
function(sluice_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE $<TARGET_NAME_IF_EXISTS:sluice_${folder}> test_support
                        ${ARGN})
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${folder} ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

sluice_tests(base)
sluice_tests(text)
sluice_tests(tensor)
sluice_tests(formats)
sluice_tests(graph)
sluice_tests(memory sluice_api)
sluice_tests(models)
sluice_tests(cpu sluice_api)
sluice_tests(cuda sluice_api)
sluice_tests(executor sluice_api)
sluice_tests(parallel sluice_api)
sluice_tests(plan sluice_api)
sluice_tests(dataflow sluice_api)
sluice_tests(engine sluice_api)
sluice_tests(retrieval)
sluice_tests(eval)
sluice_tests(api)
sluice_tests(fuzz sluice_server)

# Other builds only compile it, for the linter.
add_library(fuzzer_entry OBJECT fuzzer.cpp)
target_link_libraries(fuzzer_entry PRIVATE test_support)
if(SLUICE_SANITIZE MATCHES fuzzer)
  add_executable(sluice-fuzz fuzz/targets.cpp)
  target_link_libraries(sluice-fuzz PRIVATE fuzzer_entry -fsanitize=fuzzer sluice_server test_support)
endif()

add_executable(sluice-emulated ${PROJECT_SOURCE_DIR}/src/cli/main.cpp e2e/emulated_cuda.cpp)
target_link_libraries(sluice-emulated PRIVATE sluice_cli test_support)

add_executable(sluice-grammar e2e/grammar_check.cpp)
target_link_libraries(sluice-grammar PRIVATE sluice_text)
