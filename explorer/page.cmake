# Bundles the page in web/ and embeds it in the library. All is done in the build folder, so that two builds of one
# checkout share nothing. Without the page, the build goes on, and `serve` gives the reason.
option(PERFVAULT_PAGE "Build the page of 'perfvault serve' if Node.js is found" ON)

set(web ${CMAKE_CURRENT_SOURCE_DIR}/web)
set(packages ${CMAKE_CURRENT_BINARY_DIR}/packages)
set(copy ${CMAKE_CURRENT_BINARY_DIR}/web)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/page)
set(page_files index.html app.js app.css report.js report.css)

# Sets `absence` to the reason why there can be no page, if there is one.
function(install_page_packages)
  find_program(NODE NAMES node nodejs)
  find_program(NPM npm)
  if(NODE)
    execute_process(COMMAND ${NODE} --version OUTPUT_VARIABLE version ERROR_QUIET)
    string(REGEX MATCH "[0-9.]+" version "${version}")
  endif()
  if(NOT NODE OR NOT NPM OR NOT version VERSION_GREATER_EQUAL 18)
    set(absence "Node.js 18 or later, with npm, was not found" PARENT_SCOPE)
    return()
  endif()

  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web}/package.json ${web}/package-lock.json)
  file(SHA256 ${web}/package-lock.json lock)
  if(EXISTS ${packages}/node_modules/.installed-${lock})
    return()
  endif()
  file(COPY ${web}/package.json ${web}/package-lock.json DESTINATION ${packages})
  execute_process(COMMAND ${NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund
                          --no-update-notifier --fetch-retries=1 --fetch-retry-mintimeout=1000 --fetch-timeout=30000
                  WORKING_DIRECTORY ${packages} TIMEOUT 180 RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE errors)
  if(status EQUAL 0 AND EXISTS ${packages}/node_modules/esbuild/package.json)
    file(TOUCH ${packages}/node_modules/.installed-${lock})
  else()
    message(NOTICE "${errors}")
    set(absence "npm could not install the page's packages, which takes a network" PARENT_SCOPE)
  endif()
endfunction()

file(GLOB web_entries CONFIGURE_DEPENDS ${web}/*)
if(NOT PERFVAULT_PAGE)
  set(absence "it was configured with PERFVAULT_PAGE=OFF")
else()
  install_page_packages()
endif()

if(absence AND PERFVAULT_PAGE AND PERFVAULT_WERROR)
  message(FATAL_ERROR "The page cannot be built, because ${absence}. -DPERFVAULT_PAGE=OFF leaves it out.")
elseif(absence)
  message(WARNING "This build leaves out 'perfvault serve' and HTML reports, because ${absence}.")
else()
  list(FILTER web_entries EXCLUDE REGEX "/(node_modules|tests?)$")
  list(TRANSFORM web_entries APPEND /* OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${patterns})
  foreach(entry ${web_entries})
    if(NOT IS_DIRECTORY ${entry})
      list(APPEND web_sources ${entry})
    endif()
  endforeach()
  list(TRANSFORM page_files PREPEND ${bundle}/ OUTPUT_VARIABLE bundled)
  add_custom_command(OUTPUT ${bundled}
    COMMAND rm -rf ${copy} ${bundle}
    COMMAND mkdir ${copy} ${bundle}
    COMMAND cp -R ${web_entries} ${copy}
    COMMAND ln -s ${packages}/node_modules ${copy}/node_modules
    COMMAND ${NODE} ${copy}/build.mjs ${bundle}
    DEPENDS ${web_sources}
    COMMENT "Bundling the page" VERBATIM)

  foreach(file ${page_files})
    string(MAKE_C_IDENTIFIER page_${file} name)
    string(APPEND embedded "EMBED(${name}, \"${bundle}/${file}\");\n")
    string(APPEND rows "{\"${file}\", ${name}, ${name}_end}, ")
  endforeach()
endif()

# The assembler takes the files as they are, so a new bundle costs no compiling.
configure_file(server/embedded_page.c.in embedded_page.c @ONLY)
target_sources(explorer PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded_page.c ${bundled})
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded_page.c PROPERTIES OBJECT_DEPENDS "${bundled}")
