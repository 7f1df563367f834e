# One library a folder. USES names the folders that it may include; tests/test_layers.py reads it.
function(sluice_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM arg_USES PREPEND sluice_)
  add_library(sluice_${folder} STATIC ${sources})
  target_include_directories(sluice_${folder} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(sluice_${folder} PUBLIC ${arg_USES} ${arg_LINKS})
endfunction()

add_custom_target(sluice_modules)

# Takes a source out of its folder's library, so that the program starts without what it links. The
# module is loaded on demand, and is built only if `wanted`.
function(sluice_module name folder source wanted)
  get_target_property(sources sluice_${folder} SOURCES)
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/${source})
  set_target_properties(sluice_${folder} PROPERTIES SOURCES "${sources}")
  target_link_libraries(sluice_${folder} PUBLIC ${CMAKE_DL_LIBS})
  if(NOT ${wanted})
    return()
  endif()
  add_library(sluice_${name} MODULE ${folder}/${source})
  target_include_directories(sluice_${name} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(sluice_${name} PRIVATE fmt::fmt ${ARGN})
  set_target_properties(sluice_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(sluice_modules sluice_${name})
  install(TARGETS sluice_${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/sluice COMPONENT ${name})
endfunction()

sluice_library(base LINKS fmt::fmt Threads::Threads PkgConfig::utf8proc PkgConfig::xxhash)

sluice_library(tensor USES base)
# These have loops over every weight or logit, which the compiler makes vectors of only at -O3.
set_source_files_properties(base/math.cpp tensor/decode.cpp tensor/encode.cpp engine/sampler.cpp
                            memory/entries.cpp dataflow/arithmetic.cpp PROPERTIES COMPILE_OPTIONS -O3)

sluice_library(formats USES tensor LINKS nlohmann_json::nlohmann_json CURL::libcurl OpenSSL::Crypto)

sluice_library(text USES formats LINKS PkgConfig::pcre2)

sluice_library(graph USES tensor)

sluice_library(memory USES graph)

sluice_library(models USES memory formats)

sluice_library(runtime USES memory formats)

sluice_library(cpu USES runtime)
if(SLUICE_SANITIZE MATCHES fuzzer)
  # No input steers a kernel, and tracing one makes it many times slower.
  foreach(library sluice_cpu sluice_tensor)
    target_compile_options(${library} PRIVATE -fno-sanitize=fuzzer-no-link)
  endforeach()
endif()
# An instruction set's folder is compiled with its own flags, and only for its processors.
function(sluice_kernels folder processors)
  set(source cpu/kernels/${folder}/kernels.cpp)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES ${processors})
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${ARGN}")
  else()
    set_source_files_properties(${source} PROPERTIES HEADER_FILE_ONLY ON)
  endif()
endfunction()
sluice_kernels(avx2 x86_64 -mavx2 -mfma -mf16c)
sluice_kernels(avx_vnni x86_64 -mavx2 -mavxvnni -mfma -mf16c)
sluice_kernels(avx512 x86_64 -mavx512f -mavx512bw -mavx512vnni -mfma -mf16c)
# g++ would move a tile's loads ahead of its arithmetic, and then run out of registers.
set(in_order $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
sluice_kernels(neon aarch64 ${in_order} -mtune=cortex-a72)
sluice_kernels(neon_dot aarch64 ${in_order} -mtune=cortex-a76 -march=armv8.2-a+dotprod)

sluice_library(cuda USES runtime)
if(SLUICE_CUDA AND CUDAToolkit_FOUND)
  set_source_files_properties(cuda/no_gpu.cpp PROPERTIES HEADER_FILE_ONLY ON)
  add_cuda_source(sluice_cuda cuda/nvidia_gpu.cu)
endif()
sluice_module(nccl cuda nccl_ranks.cpp NCCL_FOUND NCCL CUDA::toolkit)

sluice_library(parallel USES runtime)
sluice_module(mpi parallel mpi_world.cpp ompi_FOUND PkgConfig::ompi Threads::Threads)
if(ompi_FOUND)
  target_compile_definitions(sluice_mpi PRIVATE OMPI_SKIP_MPICXX)
endif()

sluice_library(plan USES parallel)
file(GLOB hardware_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/hardware/*.json)
embed_text(sluice_plan hardware_files.inc ${hardware_files})

sluice_library(dataflow USES plan LINKS PkgConfig::cbc)
file(GLOB_RECURSE rtl_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rtl/*.sv)
embed_text(sluice_dataflow rtl_files.inc ${rtl_files})
sluice_module(xrt dataflow device/xrt_card.cpp XRT_FOUND XRT PkgConfig::uuid Boost::headers)

sluice_library(engine USES plan text)

sluice_library(eval USES engine dataflow)

sluice_library(retrieval USES engine LINKS SQLite::SQLite3 PkgConfig::gumbo ${STEMMER})

sluice_library(api USES eval retrieval models cpu cuda)
embed_text(sluice_api chat_models.inc ${CMAKE_CURRENT_SOURCE_DIR}/api/chat_models.json)

sluice_library(server USES api LINKS Boost::headers)
file(GLOB page_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)
embed_text(sluice_server page_files.inc ${page_files} ${MARKED_JS})

sluice_library(cli USES server LINKS CLI11::CLI11 PkgConfig::libedit)
# Once now, for the linter, and again at every build, since the commit changes without CMake.
set(version_file ${CMAKE_CURRENT_BINARY_DIR}/embedded/version.inc)
set(write_version ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
                  -DOUTPUT=${version_file} -P ${PROJECT_SOURCE_DIR}/cmake/version.cmake)
execute_process(COMMAND ${write_version})
add_custom_target(sluice_version ${write_version} BYPRODUCTS ${version_file}
                  COMMENT "Checking the commit" VERBATIM)
add_dependencies(sluice_cli sluice_version)
target_include_directories(sluice_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)

add_executable(sluice cli/main.cpp)
target_link_libraries(sluice PRIVATE sluice_cli)

# The public library exports only what include/sluice marks.
add_library(sluice_shared SHARED $<TARGET_OBJECTS:sluice_api>)
target_link_libraries(sluice_shared PRIVATE sluice_api)
target_include_directories(sluice_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(sluice_shared PUBLIC cxx_std_20)
set_target_properties(
  sluice_shared PROPERTIES OUTPUT_NAME sluice EXPORT_NAME sluice VERSION ${PROJECT_VERSION}
                           SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
