if(SLUICE_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(SLUICE_CUDA AND CUDAToolkit_FOUND)
  find_plain_library(NCCL nccl.h nccl ${CUDAToolkit_BIN_DIR}/..)
endif()

# Machine code for the RTX 30 and 40, the A100 and the H100, and PTX for the rest.
set(SLUICE_CUDA_TARGETS "arch=compute_80,code=[sm_80,compute_80];arch=compute_90,code=sm_90"
    CACHE STRING "What nvcc's -gencode is given")

# CMake 3.25.1, Debian 12's, cannot ask nvcc for C++20, so this calls it directly.
function(add_cuda_source target source)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}.cu.o)
  list(TRANSFORM SLUICE_CUDA_TARGETS PREPEND -gencode= OUTPUT_VARIABLE targets)
  set(flags -std=c++20 -O2 --fmad=false --expt-relaxed-constexpr
            -Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wextra)
  if(SLUICE_WERROR)
    list(APPEND flags --Werror=all-warnings)
  endif()
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} ${flags} ${targets}
            -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include -MD -MF ${object}.d
            -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d
    COMMENT "Building CUDA object ${source}"
    VERBATIM)
  target_sources(${target} PRIVATE ${object})
  target_link_libraries(${target} PUBLIC CUDA::cudart_static)
endfunction()
