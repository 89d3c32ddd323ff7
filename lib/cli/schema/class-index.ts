import type { ts } from 'typescript-json-schema';
import { type Project, targetOf } from './project.js';

/** How the generated module imports a class. */
export interface ExportedClass {
  readonly file: string;
  /** The name of the export, and then the way through any namespaces. */
  readonly path: readonly string[];
}

/** The classes of a project, and where each is exported. */
export class ClassIndex {
  /** In the order of the source. */
  readonly declarations: ts.ClassDeclaration[] = [];
  readonly #exports = new Map<ts.Symbol, ExportedClass>();

  constructor(private readonly project: Project) {
    const { ts, checker, files } = project;
    const visit = (node: ts.Node): void => {
      if (ts.isClassDeclaration(node)) this.declarations.push(node);
      ts.forEachChild(node, visit);
    };
    for (const file of files) {
      visit(file);
      const module = checker.getSymbolAtLocation(file);
      if (module) this.#addExports(file, module, []);
    }
  }

  /** Where a class can be imported from: its own file, else the first that re-exports it. */
  exportOf(type: ts.Symbol): ExportedClass | undefined {
    return this.#exports.get(type);
  }

  /** Whether the name of a class is enough to know it by: it is declared once, at the top of a file. */
  hasUniqueName(type: ts.Symbol): boolean {
    const [only, ...others] = this.declarations.filter(({ name }) => name?.text === type.name);
    return others.length === 0 && !!only && only === type.valueDeclaration && this.project.ts.isSourceFile(only.parent);
  }

  #addExports(file: ts.SourceFile, module: ts.Symbol, path: readonly string[]): void {
    const { ts, checker } = this.project;
    const values = checker.getTypeOfSymbol(module);
    for (const { name } of checker.getExportsOfModule(module)) {
      // What is exported only as a type is no property of the module.
      const symbol = targetOf(this.project, checker.getPropertyOfType(values, name));
      const declaration = symbol?.valueDeclaration;
      if (!symbol || !declaration || name === 'prototype') continue;
      const isOwn = declaration.getSourceFile() === file;
      if (symbol.flags & ts.SymbolFlags.Class && (isOwn || !this.#exports.has(symbol))) {
        this.#exports.set(symbol, { file: file.fileName, path: [...path, name] });
      }
      if (isOwn && ts.isModuleDeclaration(declaration)) this.#addExports(file, symbol, [...path, name]);
    }
  }
}
