packages:
  - packages/*
  - examples
onlyBuiltDependencies:
  - esbuild
