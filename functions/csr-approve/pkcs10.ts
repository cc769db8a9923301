import {
  type Attribute,
  BasicConstraintsExtension,
  ExtendedKeyUsage,
  ExtendedKeyUsageExtension,
  type Extension,
  KeyUsageFlags,
  KeyUsagesExtension,
  Pkcs10CertificateRequest,
} from '@peculiar/x509';

/** What a certificate request says, in plain values. */
export interface Pkcs10 {
  /** Every attribute of the subject, by its short name or else its OID. */
  readonly subject: readonly { readonly type: string; readonly value: string }[];
  /** What it asks for beyond a client certificate. */
  readonly extras: readonly string[];
  readonly signedByItsKey: boolean;
}

// One block and nothing else, so that the signer cannot come to read another request than we did.
const ONE_PEM_BLOCK =
  /^-----BEGIN CERTIFICATE REQUEST-----\r?\n([A-Za-z0-9+/=\r\n]+)\n-----END CERTIFICATE REQUEST-----$/;

const EXTENSION_REQUEST = '1.2.840.113549.1.9.14';
const SUBJECT_ALT_NAME = '2.5.29.17';
const CLIENT_KEY_USAGES = KeyUsageFlags.digitalSignature | KeyUsageFlags.keyEncipherment;

/** Reads a CertificateSigningRequest's `spec.request`. Undefined if it is not one PKCS #10 request in PEM. */
export async function readPkcs10(base64: string): Promise<Pkcs10 | undefined> {
  const der = ONE_PEM_BLOCK.exec(Buffer.from(base64, 'base64').toString().trim())?.[1];
  if (der === undefined) return undefined;
  try {
    const request = new Pkcs10CertificateRequest(new Uint8Array(Buffer.from(der, 'base64')));
    return {
      subject: request.subjectName
        .toJSON()
        .flatMap((part) => Object.entries(part))
        .flatMap(([type, values]) => values.map((value) => ({ type, value }))),
      extras: [...request.attributes.flatMap(extraAttribute), ...request.extensions.flatMap(extraExtension)],
      signedByItsKey: await request.verify().catch(() => false),
    };
  } catch {
    return undefined;
  }
}

// The library reads the first list of extensions only, so a second one would go unjudged.
function extraAttribute({ type, values }: Attribute, position: number): string[] {
  return type === EXTENSION_REQUEST && position === 0 && values.length === 1 ? [] : [`attribute ${type}`];
}

function extraExtension(extension: Extension): string[] {
  if (extension instanceof BasicConstraintsExtension) return extension.ca ? ['the rights of a CA'] : [];
  if (extension instanceof KeyUsagesExtension) {
    return extension.usages & ~CLIENT_KEY_USAGES ? ['further key usages'] : [];
  }
  if (extension instanceof ExtendedKeyUsageExtension) {
    const others = extension.usages.filter((usage) => usage !== ExtendedKeyUsage.clientAuth);
    return others.map((usage) => `extended key usage ${String(usage)}`);
  }
  return [extension.type === SUBJECT_ALT_NAME ? 'subject alternative names' : `extension ${extension.type}`];
}
