# Builds perfvault without root. See docs/install.md.
name: perfvault
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - pkg-config
  - libsqlite
  - libboost-devel
  - papi
  - cairo
  - pango
  - glib
  - fmt
  - zstd
  - isa-l
  - libarchive
  - elfutils
  - expat
  - nlohmann_json
  - simdjson
  - xxhash
  - fast_float
  - nodejs >=18
  - font-ttf-dejavu-sans-mono
  # pkg-config reads these packages' files to resolve those of cairo, Pango and libdw.
  - zlib
  - liblzma-devel
  - freetype
  - harfbuzz
  - xorg-xorgproto
