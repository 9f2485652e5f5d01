cmake_minimum_required(VERSION 3.20)
project(spline_follower)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

# CMake refuses to export an include folder under the source folder, and numpy's is there when .workspace/ holds it.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
endif()

# The generated messages have claimed this Python package's name, so ament_python_install_package would refuse it.
# Our code goes beside them, and our __init__.py takes the place of the generator's empty one.
configure_file(${PROJECT_NAME}/__init__.py rosidl_generator_py/${PROJECT_NAME}/__init__.py COPYONLY)
ament_get_python_install_dir(python_folder)
install(DIRECTORY ${PROJECT_NAME} DESTINATION "${python_folder}" PATTERN "*.pyc" EXCLUDE)
install(FILES ${messages} DESTINATION "${python_folder}/${PROJECT_NAME}/definitions")

function(install_executable template name module destination)
  configure_file(scripts/${template} executables/${name} @ONLY FILE_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/executables/${name}" DESTINATION ${destination})
endfunction()

# Each module under ros/ that has a main() is an executable: ros/NAME.py is NAME, ros/adapters/NAME.py is NAME_adapter.
file(GLOB_RECURSE sources RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS ${PROJECT_NAME}/ros/*.py)
foreach(source ${sources})
  file(STRINGS ${source} has_main REGEX "^def main\\(")
  if(has_main)
    string(REGEX REPLACE "\\.py$" "" module ${source})
    string(REPLACE "/" "." module ${module})
    get_filename_component(name ${source} NAME_WE)
    if(source MATCHES "/adapters/")
      string(APPEND name _adapter)
    endif()
    install_executable(node.in ${name} ${module} lib/${PROJECT_NAME})
  endif()
endforeach()
install_executable(executable.in spline-follower ${PROJECT_NAME}.tools.cli lib/${PROJECT_NAME})
install_executable(executable.in spline-follower ${PROJECT_NAME}.tools.cli bin)

install(DIRECTORY config launch worlds DESTINATION share/${PROJECT_NAME} PATTERN "*.pyc" EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" TIMEOUT 1200)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
