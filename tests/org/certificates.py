"""Throwaway keys and certificates, made once a process."""

import atexit
import functools
import ipaddress
import shutil
import ssl
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa


class Identity(NamedTuple):
    key_pem: bytes
    certificate_pem: bytes
    context: ssl.SSLContext


@functools.cache
def _directory():
    path = tempfile.mkdtemp(prefix="sfmirror-org-")
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    Path(path).chmod(0o755)
    return Path(path)


def _write(name, content):
    path = _directory() / name
    path.write_bytes(content)
    return str(path)


def _key_pem(key):
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8,
                             serialization.NoEncryption())


def _certificate_pem(subject, key, issuer, issuer_key, extension):
    def name(text):
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])
    now = datetime.utcnow()
    builder = x509.CertificateBuilder(
        name(issuer), name(subject), key.public_key(), x509.random_serial_number(), now - timedelta(days=1),
        now + timedelta(days=30)).add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


@functools.cache
def _authority_key(name):
    return ec.generate_private_key(ec.SECP256R1())


@functools.cache
def ca_file():
    key = _authority_key("Test CA")
    return _write("ca.pem", _certificate_pem("Test CA", key, "Test CA", key, x509.BasicConstraints(True, None)))


@functools.cache
def server_identity(kind):
    """`kind` is "trusted", "wrong_host" or "untrusted"."""
    issuer = {"trusted": "Test CA", "wrong_host": "Test CA", "untrusted": "Unknown CA"}[kind]
    hosts = ([x509.DNSName("elsewhere.invalid")] if kind == "wrong_host"
             else [x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    key = ec.generate_private_key(ec.SECP256R1())
    certificate = _certificate_pem("Simulated org", key, issuer, _authority_key(issuer),
                                   x509.SubjectAlternativeName(hosts))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(_write(kind + ".pem", _key_pem(key) + certificate))
    context.set_alpn_protocols(["http/1.1"])
    return Identity(_key_pem(key), certificate, context)


@functools.cache
def jwt_key(name):
    """The org trusts the key named "app" and no other."""
    return rsa.generate_private_key(65537, 2048)


@functools.cache
def jwt_key_file(name):
    return _write(f"jwt-{name}.key", _key_pem(jwt_key(name)))
