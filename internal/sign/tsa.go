package sign

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"net/url"
	"time"

	"github.com/digitorus/timestamp"
)

const (
	maxReplySize = 32 << 10 // a PDF keeps this much room for the token
	maxRedirects = 3
)

// authorityTimeout covers connecting, redirects and reading the reply.
var authorityTimeout = 20 * time.Second

// The error leaves the URL out because it may hold a password.
func parseAuthorityURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("the timestamp authority's address must be a URL that starts with http:// or https://")
	}
	return parsed, nil
}

// stamp returns a checked token over data, or nil if no authority is named.
// It is the product's only network call, and sends only a digest and a nonce.
func (id Identity) stamp(data []byte) ([]byte, error) {
	if id.TSA == "" {
		return nil, nil
	}
	address, err := parseAuthorityURL(id.TSA)
	if err != nil {
		return nil, err
	}
	token, err := requestToken(id.TSA, data)
	if err != nil {
		return nil, fmt.Errorf("no timestamp from %s: %w; check the address, or try another authority", address.Host, err)
	}
	return token, nil
}

func requestToken(address string, data []byte) ([]byte, error) {
	nonce, err := rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), 127))
	if err != nil {
		return nil, err
	}
	request := timestamp.Request{HashAlgorithm: crypto.SHA256, HashedMessage: digestOf(data), Certificates: true, Nonce: nonce}
	query, err := request.Marshal()
	if err != nil {
		return nil, err
	}
	body, err := post(address, query)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Status struct{ Code int }
		Token  asn1.RawValue `asn1:"optional"`
	}
	if rest, err := asn1.Unmarshal(body, &reply); err != nil || len(rest) != 0 {
		return nil, errors.New("the reply is not an RFC 3161 response")
	}
	if status := timestamp.Status(reply.Status.Code); status != timestamp.Granted && status != timestamp.GrantedWithMods {
		return nil, errors.New(status.String())
	}
	stamp, err := checkToken(reply.Token.FullBytes, data)
	if err != nil {
		return nil, err
	}
	if stamp.nonce == nil || stamp.nonce.Cmp(nonce) != 0 {
		return nil, errors.New("the token does not repeat the request's nonce")
	}
	return stamp.Token, nil
}

func post(address string, query []byte) ([]byte, error) {
	client := http.Client{Timeout: authorityTimeout, CheckRedirect: stayWithAuthority}
	response, err := client.Post(address, "application/timestamp-query", bytes.NewReader(query))
	if failure := (*url.Error)(nil); errors.As(err, &failure) {
		if failure.Timeout() {
			return nil, fmt.Errorf("it did not answer within %s", authorityTimeout)
		}
		err = failure.Err // without the URL, which may hold an access key
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered with HTTP status %d", response.StatusCode)
	}
	body, err := readAtMost(response.Body, maxReplySize)
	if err != nil {
		return nil, fmt.Errorf("cannot read the reply: %w", err)
	}
	return body, nil
}

func stayWithAuthority(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	if next.URL.Host != first.Host || first.Scheme == "https" && next.URL.Scheme != "https" {
		return fmt.Errorf("it redirects to %q, which is not the address that was named", next.URL.Scheme+"://"+next.URL.Host)
	}
	if len(earlier) > maxRedirects {
		return errors.New("it redirects too often")
	}
	return nil
}
