package sign

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	maxReplySize = 32 << 10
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
		return nil, fmt.Errorf("no timestamp from %s: %w; check the address, or try another authority",
			address.Host, err)
	}
	return token, nil
}

// timestampRequest is TimeStampReq (RFC 3161, 2.4.1).
type timestampRequest struct {
	Version      int
	Imprint      imprint
	Nonce        *big.Int
	Certificates bool
}

func requestToken(address string, data []byte) ([]byte, error) {
	nonce, err := rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), 127))
	if err != nil {
		return nil, err
	}
	algorithm := pkix.AlgorithmIdentifier{Algorithm: oidSHA256, Parameters: asn1.NullRawValue}
	query, err := asn1.Marshal(timestampRequest{
		Version:      1,
		Imprint:      imprint{Algorithm: algorithm, Digest: digestOf(data)},
		Nonce:        nonce,
		Certificates: true,
	})
	if err != nil {
		return nil, err
	}
	body, err := post(address, query)
	if err != nil {
		return nil, err
	}
	token, err := tokenIn(body)
	if err != nil {
		return nil, err
	}
	stamp, err := checkToken(token, data)
	if err != nil {
		return nil, err
	}
	if stamp.nonce == nil || stamp.nonce.Cmp(nonce) != 0 {
		return nil, errors.New("the token does not repeat the request's nonce")
	}
	return stamp.Token, stamp.checkCredible(clock())
}

// tokenIn returns a reply's token as DER. An authority may send BER, which no signature of its own covers.
func tokenIn(body []byte) ([]byte, error) {
	var reply struct {
		Status replyStatus
		Token  asn1.RawValue `asn1:"optional"`
	}
	der, err := definite(body)
	if err == nil {
		_, err = asn1.Unmarshal(der, &reply)
	}
	if err != nil {
		return nil, errors.New("the reply is not an RFC 3161 response")
	}
	if err := reply.Status.refusal(); err != nil {
		return nil, err
	}
	var token contentInfo
	if _, err := asn1.Unmarshal(reply.Token.FullBytes, &token); err != nil {
		return nil, errDamagedToken
	}
	return asn1.Marshal(token) // which sorts the sets
}

type replyStatus struct {
	Code     int
	Text     []string       `asn1:"optional"`
	Failures asn1.BitString `asn1:"optional"`
}

// failureNames are the bits of PKIFailureInfo (RFC 3161, 2.4.2).
var failureNames = []string{
	0:  "it does not support the hash (badAlg)",
	2:  "it does not allow the request (badRequest)",
	5:  "it cannot read the request (badDataFormat)",
	14: "its clock is not available (timeNotAvailable)",
	15: "it does not support the policy (unacceptedPolicy)",
	16: "it does not support an extension (unacceptedExtension)",
	17: "it lacks the further information (addInfoNotAvailable)",
	25: "its system has failed (systemFailure)",
}

// refusalNames are the values of PKIStatus that grant no token.
var refusalNames = map[int]string{
	2: "the request is rejected",
	3: "the request is waiting",
	4: "revocation is imminent",
	5: "revocation has occurred",
}

func (s replyStatus) refusal() error {
	const granted, grantedWithChanges = 0, 1
	if s.Code == granted || s.Code == grantedWithChanges {
		return nil
	}
	parts := []string{cmp.Or(refusalNames[s.Code], fmt.Sprint("unknown status: ", s.Code))}
	for bit, name := range failureNames {
		if name != "" && s.Failures.At(bit) == 1 {
			parts = append(parts, name)
		}
	}
	if len(s.Text) > 0 {
		parts = append(parts, fmt.Sprintf("it says %.300q", strings.Join(s.Text, " ")))
	}
	return errors.New(strings.Join(parts, ": "))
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
		return fmt.Errorf("it redirects to %q, which is not the address that was named",
			next.URL.Scheme+"://"+next.URL.Host)
	}
	if len(earlier) > maxRedirects {
		return errors.New("it redirects too often")
	}
	return nil
}
