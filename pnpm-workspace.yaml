packages:
  - packages/*
  - examples
onlyBuiltDependencies:
  - esbuild
ignoredBuiltDependencies:
  - protobufjs
confirmModulesPurge: false
updateNotifier: false
