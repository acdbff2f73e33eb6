package receipt

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"
)

// A PublicKey is an Ed25519 public key of the right length.
type PublicKey [ed25519.PublicKeySize]byte

// PublicOf returns the public half of a signing key.
func PublicOf(key ed25519.PrivateKey) PublicKey { return PublicKey(key.Public().(ed25519.PublicKey)) }

// String returns the key in base64.
func (k PublicKey) String() string { return base64.StdEncoding.EncodeToString(k[:]) }

// ID returns a short name for the key. It helps to pick a key, and proves nothing.
func (k PublicKey) ID() string { return Digest(k[:])[:16] }

// ParsePublicKey reads a key in base64. Its error does not repeat the text,
// which may be a signing key given by mistake.
func ParsePublicKey(text string) (PublicKey, error) {
	raw, err := decodeBase64(strings.TrimSpace(text))
	if err != nil || len(raw) != ed25519.PublicKeySize {
		return PublicKey{}, errors.New("a public key is 32 bytes in base64 (44 characters), as certify keygen prints it")
	}
	return PublicKey(raw), nil
}

// ParseSigningKey reads a key's seed in hex. Its error does not repeat the text.
func ParseSigningKey(text string) (ed25519.PrivateKey, error) {
	seed, err := hex.DecodeString(strings.TrimSpace(text))
	if err != nil || len(seed) != ed25519.SeedSize {
		return nil, errors.New("a signing key is 64 hex digits, as certify keygen prints it")
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

// FormatSigningKey is the reverse of ParseSigningKey.
func FormatSigningKey(key ed25519.PrivateKey) string { return hex.EncodeToString(key.Seed()) }

// decodeBase64 reads either alphabet, as DSSE requires, padded or not.
func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.Strict().DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(text, "=")))
}
