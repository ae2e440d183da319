import ts from "typescript";
import { docOf, exportsOf, followed } from "./program.ts";

const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });
const print = (node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile());
const isPublic = (member) => !(ts.getCombinedModifierFlags(member) & ts.ModifierFlags.NonPublicAccessibilityModifier);

/** A declaration as users see it: no comments, no bodies, no names of destructured parameters. */
function declare(checker: ts.TypeChecker, name: string, symbol: ts.Symbol) {
  const [node] = symbol.declarations;
  if (ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node)) return print(node).replace(/^export /, "");
  const typeText = (type) => checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation);
  const parameters = (signature) =>
    signature.parameters
      .map((parameter) => {
        const { valueDeclaration: at } = parameter;
        const name = `${at.dotDotDotToken ? "..." : ""}${ts.isIdentifier(at.name) ? parameter.name : "input"}`;
        const type = at.type ? print(at.type) : typeText(checker.getTypeOfSymbol(parameter));
        return `${name}${checker.isOptionalParameter(at) ? "?" : ""}: ${type}`;
      })
      .join(", ");
  const type = checker.getTypeOfSymbol(symbol);
  if (ts.isClassDeclaration(node)) {
    const members = [
      ...type.getConstructSignatures().map((signature) => `constructor(${parameters(signature)})`),
      ...membersOf(node).map(({ name }) => `${name.getText()}: ${typeText(checker.getTypeAtLocation(name))}`),
    ];
    const heritage = (node.heritageClauses ?? []).map((clause) => ` ${clause.getText()}`).join("");
    return `class ${name}${heritage} {\n${members.map((member) => `    ${member};\n`).join("")}}`;
  }
  const functions = type.getCallSignatures().map((signature) => {
    const generics = signature.declaration.typeParameters?.map(print).join(", ");
    const stated = signature.declaration.type;
    const result = stated ? print(stated) : typeText(signature.getReturnType());
    return `function ${name}${generics ? `<${generics}>` : ""}(${parameters(signature)}): ${result};`;
  });
  return functions.join("\n") || `const ${name}: ${typeText(type)};`;
}

const membersOf = (node) =>
  ts.isInterfaceDeclaration(node) || ts.isClassDeclaration(node)
    ? node.members.filter((member) => member.name && isPublic(member))
    : [];

/** The symbols that a declaration's types name, bodies aside. */
function referencesOf(checker: ts.TypeChecker, declaration: ts.Node) {
  const found = new Set<ts.Symbol>();
  const visit = (node) => {
    const name = node.typeName ?? node.exprName ?? (ts.isExpressionWithTypeArguments(node) && node.expression);
    const symbol = name && checker.getSymbolAtLocation(name);
    if (symbol?.declarations && !(symbol.flags & ts.SymbolFlags.TypeParameter)) found.add(followed(checker, symbol));
    ts.forEachChild(node, (child) => void (child !== node.body && visit(child)));
  };
  visit(declaration);
  return [...found].filter(({ declarations }) => !declarations[0].getSourceFile().isDeclarationFile);
}

/** One entry point's report, with the unexported types that it names, and what it leaves without a doc comment. */
export function surfaceOf(program: ts.Program, file: string, allEntries: string[]) {
  const checker = program.getTypeChecker();
  const exported = new Set(allEntries.flatMap((entry) => [...exportsOf(program, entry).values()]));
  const own = [...exportsOf(program, file)];
  const undocumented = own.flatMap(([name, symbol]) => [
    ...(docOf(checker, symbol) ? [] : [name]),
    ...membersOf(symbol.declarations[0])
      .filter((member) => !docOf(checker, checker.getSymbolAtLocation(member.name)))
      .map((member) => `${name}.${member.name.getText()}`),
  ]);
  // A set visits what is added to it on the way.
  const reached = new Set(own.map(([, symbol]) => symbol));
  for (const symbol of reached) {
    for (const each of referencesOf(checker, symbol.declarations[0])) if (!exported.has(each)) reached.add(each);
  }
  const helpers = [...reached].filter((symbol) => !exported.has(symbol)).sort((a, b) => (a.name < b.name ? -1 : 1));
  const report = [
    ...own.map(([name, symbol]) => declare(checker, name, symbol)),
    ...helpers.map((symbol) => `// Not exported\n${declare(checker, symbol.name, symbol)}`),
  ];
  return { report: `${report.join("\n\n")}\n`, undocumented };
}
