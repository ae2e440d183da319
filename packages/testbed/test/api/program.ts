import { join } from "node:path";
import ts from "typescript";
import { ROOT } from "../../src/packaging/workspace.ts";

/** A program with the repository's compiler options. `virtual` gives the text of files that are not on disk. */
export function programOf(files: string[], virtual = new Map<string, string>()) {
  const { config } = ts.readConfigFile(join(ROOT, "tsconfig.json"), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, ROOT);
  const base = ts.readConfigFile(join(ROOT, config.extends), ts.sys.readFile).config.compilerOptions;
  const all = { ...ts.convertCompilerOptionsFromJson(base, ROOT).options, ...options, baseUrl: ROOT };
  const host = ts.createCompilerHost(all, true);
  host.getCurrentDirectory = () => ROOT;
  host.fileExists = (file) => virtual.has(file) || ts.sys.fileExists(file);
  host.readFile = (file) => virtual.get(file) ?? ts.sys.readFile(file);
  return ts.createProgram(files, all, host);
}

/** The symbols that a module exports, by name, with re-exports followed. */
export function exportsOf(program: ts.Program, file: string) {
  const checker = program.getTypeChecker();
  return new Map(
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))
      .map((symbol) => [symbol.name, followed(checker, symbol)] as const)
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
}

export const followed = (checker: ts.TypeChecker, symbol: ts.Symbol) =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

/** A symbol's doc comment, on one line. */
export const docOf = (checker: ts.TypeChecker, symbol: ts.Symbol) =>
  ts.displayPartsToString(symbol.getDocumentationComment(checker)).replace(/\s+/g, " ");
