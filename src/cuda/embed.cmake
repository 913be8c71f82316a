# Writes OUTPUT, a C file that defines what sources.h declares, from the FILES below ROOT.
set(entries "")
foreach(name ${FILES})
  file(READ ${ROOT}/${name} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND entries "    {\"${name}\", \"${escaped}\"},\n")
endforeach()
list(LENGTH FILES count)
string(SHA256 digest "${entries}")
file(WRITE ${OUTPUT} "#include \"cuda/runtime/sources.h\"
const swm_source swm_sources[] = {\n${entries}};
const int swm_source_count = ${count};
const char swm_sources_digest[] = \"${digest}\";\n")
