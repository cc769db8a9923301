import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import {
  CompilerState,
  Extractor,
  ExtractorConfig,
  ExtractorLogLevel,
  ExtractorMessageCategory,
} from '@microsoft/api-extractor';
import { ROOT } from '../bundle/options.js';
import { ENTRY_POINTS } from '../project/package.js';

const DECLARATIONS = join(ROOT, '.cache/declarations');
export const TYPES = join(ROOT, 'dist/types');
/** Where each entry point's report is left, as `NAME.api.md`. */
export const REPORTS = join(ROOT, '.cache/surface');

const declarationOf = (source: string) => join(DECLARATIONS, source.replace(/\.ts$/, '.d.ts'));

/** Writes one file of types for each entry point. They hold no `@internal` member, and import nothing but zod. */
export function buildTypes(): void {
  for (const folder of [DECLARATIONS, TYPES, REPORTS]) rmSync(folder, { recursive: true, force: true });
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--project', join(ROOT, 'infra/package/declarations.json')], {
    stdio: 'inherit',
  });

  const additionalEntryPoints = ENTRY_POINTS.map(({ source }) => declarationOf(source));
  let compilerState: CompilerState | undefined;
  for (const config of ENTRY_POINTS.map(configFor)) {
    compilerState ??= CompilerState.create(config, { additionalEntryPoints });
    const { succeeded } = Extractor.invoke(config, {
      compilerState,
      localBuild: true,
      messageCallback(message) {
        message.handled =
          message.category === ExtractorMessageCategory.Console && message.logLevel !== ExtractorLogLevel.Error;
      },
    });
    if (!succeeded) throw new Error(`The types of ${config.mainEntryPointFilePath} cannot be published.`);
  }
}

function configFor({ name, source }: (typeof ENTRY_POINTS)[number]): ExtractorConfig {
  const paths = Object.fromEntries(ENTRY_POINTS.map((entry) => [entry.specifier, [declarationOf(entry.source)]]));
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(ROOT, 'package.json'),
    configObject: {
      projectFolder: ROOT,
      mainEntryPointFilePath: declarationOf(source),
      newlineKind: 'lf',
      // Its models are copied in, which spares each project the 57 MB of the package.
      bundledPackages: ['@kubernetes/client-node', 'hubfn'],
      compiler: {
        overrideTsconfig: {
          compilerOptions: {
            target: 'es2023',
            module: 'nodenext',
            types: ['node'],
            strict: true,
            skipLibCheck: true,
            paths,
          },
          files: [declarationOf(source)],
        },
      },
      dtsRollup: { enabled: true, untrimmedFilePath: join(TYPES, `${name}.d.ts`) },
      apiReport: {
        enabled: true,
        reportFileName: name,
        reportFolder: REPORTS,
        reportTempFolder: join(REPORTS, 'temporary'),
        // The types behind the exported ones are part of the contract too. The other entry points repeat them.
        includeForgottenExports: name === 'index',
      },
      messages: {
        compilerMessageReporting: { default: { logLevel: ExtractorLogLevel.Error } },
        extractorMessageReporting: { default: { logLevel: ExtractorLogLevel.None } },
        tsdocMessageReporting: { default: { logLevel: ExtractorLogLevel.None } },
      },
    },
  });
}
