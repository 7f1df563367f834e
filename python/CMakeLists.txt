find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS module.cpp)
target_link_libraries(_native PRIVATE sluice_api)
target_compile_definitions(_native PRIVATE SLUICE_VERSION="${PROJECT_VERSION}")
install(TARGETS _native DESTINATION . COMPONENT python)
install(CODE "set(program $<TARGET_FILE:sluice>)" COMPONENT python)
install(SCRIPT list_packages.cmake COMPONENT python)
