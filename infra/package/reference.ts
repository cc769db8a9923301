import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { format, resolveConfig } from 'prettier';
import ts from 'typescript';
import { isRecord } from '../../eventing/kube/fields.js';
import { ROOT } from '../bundle/options.js';
import { ENTRY_POINTS } from '../project/package.js';
import { TYPES } from './types.js';

const PREFACE = `# Reference

All that the package exports, generated from its types by \`npm run surface\`. Start with [the tutorial](tutorial.md).
[Your own functions](functions.md) tells how the parts work together.`;

/** docs/reference.md, from the published types and the values behind them. */
export async function reference(): Promise<string> {
  const fileOf = (name: string) => join(TYPES, `${name}.d.ts`);
  const program = ts.createProgram(
    ENTRY_POINTS.map(({ name }) => fileOf(name)),
    { module: ts.ModuleKind.NodeNext, types: [], strict: true },
  );
  const checker = program.getTypeChecker();

  const chapters = ENTRY_POINTS.map(async ({ specifier, name, source }) => {
    const file = program.getSourceFile(fileOf(name));
    const module = file && checker.getSymbolAtLocation(file);
    if (!module) throw new Error(`${fileOf(name)} exports nothing`);
    const values = (await import(pathToFileURL(join(ROOT, source)).href)) as Record<string, unknown>;
    return chapter(specifier, checker.getExportsOfModule(module), values, checker);
  });
  const text = [PREFACE, ...(await Promise.all(chapters))].join('\n\n');
  return format(text, { ...(await resolveConfig(join(ROOT, 'docs/reference.md'))), parser: 'markdown' });
}

function chapter(
  specifier: string,
  exports: ts.Symbol[],
  values: Record<string, unknown>,
  checker: ts.TypeChecker,
): string {
  const kinds: string[][] = [];
  const functions: string[][] = [];
  const sections: string[] = [];
  const valuesFirst = (a: ts.Symbol, b: ts.Symbol) =>
    Number(b.name in values) - Number(a.name in values) || a.name.localeCompare(b.name, 'en');

  for (const exported of exports.sort(valuesFirst)) {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const [name, value] = [exported.name, values[exported.name]];
    if (isRecord(value) && 'plural' in value) {
      kinds.push([code(name), code(String(value.apiVersion)), value.namespaced ? 'Yes' : '', docOf(symbol, checker)]);
    } else if (isRecord(value) && 'configure' in value) {
      functions.push([
        code(name),
        `[${String(value.name)}](../functions/${String(value.name)}/README.md)`,
        String(value.summary),
      ]);
    } else {
      sections.push(`### ${name}\n\n${bodyOf(symbol, checker)}`);
    }
  }
  return [
    `## ${specifier}`,
    ...table(['Kind, and the type of its objects', 'apiVersion', 'Namespaced', 'Note'], kinds),
    ...table(['Export', 'Function', 'Job'], functions),
    ...sections,
  ].join('\n\n');
}

function bodyOf(symbol: ts.Symbol, checker: ts.TypeChecker): string {
  const declarations = symbol.declarations ?? [];
  if (declarations.some((declaration) => declaration.getText().includes('= z.infer<'))) {
    const fields = checker.getPropertiesOfType(checker.getDeclaredTypeOfSymbol(symbol)).map((field) => {
      const type = checker.typeToString(checker.getTypeOfSymbol(field), undefined, ts.TypeFormatFlags.NoTruncation);
      return `- ${code(`${field.name}${field.flags & ts.SymbolFlags.Optional ? '?' : ''}: ${type.replaceAll(' | undefined', '')}`)}`;
    });
    return `${docOf(symbol, checker)}\n\n${fields.join('\n')}`;
  }
  if (!(symbol.flags & (ts.SymbolFlags.Interface | ts.SymbolFlags.Class))) {
    return declarations
      .map((declaration) => `${proseOf(declaration)}\n\n\`\`\`ts\n${textOf(declaration)}\n\`\`\``)
      .join('\n\n');
  }
  // Inherited members too, but not those that the language gives, such as an Error's.
  const members = checker
    .getPropertiesOfType(checker.getDeclaredTypeOfSymbol(symbol))
    .flatMap(({ declarations = [] }) => declarations)
    .filter((member) => !member.getSourceFile().fileName.includes('node_modules') && !member.getText().startsWith('#'))
    .map(
      (member) =>
        `- ${code(
          textOf(member)
            .replace(/\s+/g, ' ')
            .replace(/^readonly |;$/g, ''),
        )} ${proseOf(member)}`,
    );
  return `${docOf(symbol, checker)}\n\n${members.join('\n')}`;
}

function textOf(declaration: ts.Declaration): string {
  const text = declaration
    .getText()
    .replace(/^(export )?(declare )?/, '')
    .replace(/\/\*\*[^]*?\*\/\s*/g, '');
  if (!ts.isVariableDeclaration(declaration)) return text;
  // A schema's type is pages long, and tells a reader nothing.
  return `const ${text.replace(/: z\.[^]*/, ': z.ZodType')};`;
}

function proseOf(declaration: ts.Declaration): string {
  const comments = ts.getJSDocCommentsAndTags(declaration).map(({ comment }) => ts.getTextOfJSDocComment(comment));
  return comments.join(' ').replace(/\s+/g, ' ');
}

function docOf(symbol: ts.Symbol, checker: ts.TypeChecker): string {
  return ts.displayPartsToString(symbol.getDocumentationComment(checker)).replace(/\s+/g, ' ');
}

function table(headings: string[], rows: string[][]): string[] {
  const lines = [headings, headings.map(() => '-'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  return rows.length > 0 ? [lines.join('\n')] : [];
}

function code(text: string): string {
  return text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``;
}
