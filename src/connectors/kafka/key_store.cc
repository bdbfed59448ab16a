#include "connectors/kafka/key_store.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/sha.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "types/base64.h"

namespace headrace::connectors::kafka {
namespace {

using Password = std::optional<std::string>;

template <class T, auto kFree>
using Owned = std::unique_ptr<T, decltype([](T* pointer) { kFree(pointer); })>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;

Error Invalid(std::string_view problem) {
  ERR_clear_error();
  return Error("INVALID_KEY_STORE", "{}", problem);
}

const unsigned char* BytesOf(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string Armor(std::string_view label, std::string_view base64) {
  constexpr size_t kLineBytes = 64;
  std::string text = fmt::format("-----BEGIN {}-----\n", label);
  for (size_t at = 0; at < base64.size(); at += kLineBytes)
    text.append(base64.substr(at, kLineBytes)) += '\n';
  return text + fmt::format("-----END {}-----\n", label);
}

template <class T>
std::string PemOf(std::string_view label, const T* object,
                  int (*encode)(const T*, unsigned char**)) {
  std::string der(std::max(encode(object, nullptr), 0), 0);
  auto* out = reinterpret_cast<unsigned char*>(der.data());
  encode(object, &out);
  return Armor(label, EncodeBase64(der));
}

std::string PemOf(const Key& key) {
  const Owned<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free> info(EVP_PKEY2PKCS8(key.get()));
  if (!info) throw Invalid("its key is of an unknown kind");
  return PemOf("PRIVATE KEY", info.get(), i2d_PKCS8_PRIV_KEY_INFO);
}

/// Java's properties often hold PEM with spaces where its line breaks were.
KeyStore ReadPem(std::string_view text, const Password& key_password) {
  constexpr std::string_view kBegin = "-----BEGIN ", kDashes = "-----";
  KeyStore store;
  for (size_t at = 0; (at = text.find(kBegin, at)) != std::string_view::npos;) {
    const size_t label_end = text.find(kDashes, at + kBegin.size());
    const size_t end = text.find("-----END ", label_end);
    if (end == std::string_view::npos || end < label_end + kDashes.size())
      throw Invalid("a PEM block has no end");
    const std::string_view label = text.substr(0, label_end).substr(at + kBegin.size());
    std::string body(text.substr(0, end).substr(label_end + kDashes.size()));
    std::string block = fmt::format("-----BEGIN {0}-----{1}-----END {0}-----\n", label, body);
    if (body.find(':') == std::string::npos) {
      std::erase_if(body, [](unsigned char c) { return std::isspace(c); });
      block = Armor(label, body);
    }
    at = end;
    if (label == "CERTIFICATE") store.certificates += block;
    if (!label.ends_with("PRIVATE KEY") || !key_password || !store.key.empty()) continue;
    const Owned<BIO, BIO_free> in(BIO_new_mem_buf(block.data(), static_cast<int>(block.size())));
    std::string password = *key_password;
    const Key key(PEM_read_bio_PrivateKey(in.get(), nullptr, nullptr, password.data()));
    if (!key) throw Invalid("its key is damaged, or the key's password is wrong");
    store.key = PemOf(key);
  }
  return store;
}

KeyStore ReadPkcs12(std::string_view bytes, const Password& password, bool wants_key) {
  const unsigned char* in = BytesOf(bytes);
  const Owned<PKCS12, PKCS12_free> file(d2i_PKCS12(nullptr, &in, std::ssize(bytes)));
  if (!file) throw Invalid("it is neither JKS, PKCS12 nor PEM");
  EVP_PKEY* found_key = nullptr;
  X509* own = nullptr;
  STACK_OF(X509)* others = nullptr;
  if (!PKCS12_parse(file.get(), password.value_or("").c_str(), &found_key, &own, &others)) {
    if (ERR_GET_REASON(ERR_peek_last_error()) == PKCS12_R_MAC_VERIFY_FAILURE)
      throw Invalid("its password is wrong");
    throw Invalid("it is damaged, or uses a retired cipher such as RC2")
        .Hint("write it again with keytool -importkeystore, from Java 17 or later");
  }
  const Key key(found_key);
  KeyStore store;
  for (X509* next = own ? own : sk_X509_shift(others); next; next = sk_X509_shift(others)) {
    store.certificates += PemOf("CERTIFICATE", next, i2d_X509);
    X509_free(next);
  }
  sk_X509_free(others);
  if (key && wants_key) store.key = PemOf(key);
  return store;
}

/// Java's own format: big-endian numbers, and strings with their length before them.
class JksReader {
 public:
  static constexpr std::string_view kMagic = "\xFE\xED\xFE\xED";

  explicit JksReader(std::string_view bytes) : whole_(bytes), rest_(bytes.substr(kMagic.size())) {}

  KeyStore Read(const Password& password, const Password& key_password) {
    constexpr size_t kKeyEntry = 1;
    version_ = Number(4);
    KeyStore all, own;
    for (size_t entries = Number(4); entries > 0; --entries) {
      const bool has_key = Number(4) == kKeyEntry;
      Take(Number(2));  // The alias.
      Take(8);          // The date.
      const std::string_view key = has_key ? Take(Number(4)) : "";
      std::string chain;
      for (size_t left = has_key ? Number(4) : 1; left > 0; --left) chain += Certificate();
      all.certificates += chain;
      if (has_key && own.key.empty()) own = {std::string(key), chain};
    }
    const std::string_view content = whole_.substr(0, whole_.size() - rest_.size());
    if (password && Sha1(Utf16(*password) + "Mighty Aphrodite" + std::string(content)) != rest_)
      throw Invalid("its password is wrong");
    if (!key_password || own.key.empty()) return all;
    own.key = Armor("PRIVATE KEY", EncodeBase64(Decrypt(own.key, Utf16(*key_password))));
    return own;
  }

 private:
  std::string_view Take(size_t count) {
    if (count > rest_.size()) throw Invalid("it is cut short");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  size_t Number(size_t bytes) {
    size_t number = 0;
    for (const unsigned char byte : Take(bytes)) number = number << 8 | byte;
    return number;
  }

  std::string Certificate() {
    if (version_ == 2) Take(Number(2));  // "X.509"
    return Armor("CERTIFICATE", EncodeBase64(Take(Number(4))));
  }

  static std::string Sha1(std::string_view bytes) {
    std::string digest(SHA_DIGEST_LENGTH, 0);
    SHA1(BytesOf(bytes), bytes.size(), reinterpret_cast<unsigned char*>(digest.data()));
    return digest;
  }

  static std::string Utf16(const std::string& text) {
    int size = 0;
    unsigned char* wide = OPENSSL_utf82uni(text.c_str(), -1, nullptr, &size);
    if (!wide) throw Invalid("its password is not valid text");
    std::string result(wide, wide + size - 2);  // Without the terminator.
    OPENSSL_free(wide);
    return result;
  }

  /// The protected bytes are a salt, the key XOR a chain of digests, and a checksum.
  static std::string Decrypt(std::string_view der, const std::string& password) {
    const unsigned char* in = BytesOf(der);
    const Owned<X509_SIG, X509_SIG_free> info(d2i_X509_SIG(nullptr, &in, std::ssize(der)));
    const ASN1_OCTET_STRING* data = nullptr;
    if (info) X509_SIG_get0(info.get(), nullptr, &data);
    constexpr int kDigest = SHA_DIGEST_LENGTH;
    if (!data || ASN1_STRING_length(data) < 2 * kDigest) throw Invalid("its key is damaged");
    const std::string_view bytes(reinterpret_cast<const char*>(ASN1_STRING_get0_data(data)),
                                 ASN1_STRING_length(data));
    std::string pad(bytes.substr(0, kDigest));
    std::string key(bytes.substr(kDigest, bytes.size() - kDigest - kDigest));
    for (size_t i = 0; i < key.size(); ++i) {
      if (i % kDigest == 0) pad = Sha1(password + pad);
      key[i] ^= pad[i % kDigest];
    }
    if (!bytes.ends_with(Sha1(password + key))) throw Invalid("its key's password is wrong");
    return key;
  }

  std::string_view whole_;
  std::string_view rest_;
  size_t version_ = 0;
};

}  // namespace

KeyStore KeyStore::Read(std::string_view bytes, const Password& password,
                        const Password& key_password) {
  const bool is_pem = bytes.find("-----BEGIN ") != std::string_view::npos;
  KeyStore store = bytes.starts_with(JksReader::kMagic)
                       ? JksReader(bytes).Read(password, key_password)
                   : is_pem ? ReadPem(bytes, key_password)
                            : ReadPkcs12(bytes, password, key_password.has_value());
  if (store.certificates.empty()) throw Invalid("it holds no certificate");
  if (key_password && store.key.empty()) throw Invalid("it holds no private key");
  return store;
}

}  // namespace headrace::connectors::kafka
