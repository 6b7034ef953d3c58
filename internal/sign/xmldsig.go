package sign

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"strings"
	"time"
)

const (
	dsigNamespace  = "http://www.w3.org/2000/09/xmldsig#"
	xadesNamespace = "http://uri.etsi.org/01903/v1.3.2#"
	canonicalXML   = "http://www.w3.org/TR/2001/REC-xml-c14n-20010315"
	signatureID    = "idPackageSignature"
)

// xmlSignature is all that varies in a workbook's signature part.
//
// The part is written in canonical form from the start, and CheckXLSX writes it
// again and compares the bytes. No element is ever looked up by Id, which leaves
// no room for signature wrapping. The price is that this layout is frozen:
// changing it breaks every stored workbook, as the test of testdata will show.
type xmlSignature struct {
	manifest manifest
	chain    []*x509.Certificate
	time     time.Time
	value    []byte
	token    []byte
}

// xmlNode is an element as it is in the document and, by canonical, as it is
// hashed: on its own, with the namespaces that it inherits declared on it.
type xmlNode struct{ name, id, content string }

func (n xmlNode) render(namespaces ...string) string {
	if n.id == "" {
		return element(n.name, n.content, namespaces...)
	}
	return element(n.name, n.content, append(namespaces, "Id", n.id)...)
}

func (n xmlNode) canonical() []byte {
	if strings.HasPrefix(n.name, "xd:") {
		return []byte(n.render("xmlns", dsigNamespace, "xmlns:xd", xadesNamespace))
	}
	return []byte(n.render("xmlns", dsigNamespace))
}

func (s xmlSignature) document() []byte {
	var certificates string
	for _, cert := range s.chain {
		certificates += element("X509Certificate", encodeBase64(cert.Raw))
	}
	qualifying := element("xd:QualifyingProperties", s.signedProperties().render()+s.unsignedProperties(),
		"xmlns:xd", xadesNamespace, "Target", "#"+signatureID)
	content := s.signedInfo().render() + s.signatureValue().render() +
		element("KeyInfo", element("X509Data", certificates)) +
		s.packageObject().render() + s.officeObject().render() + element("Object", qualifying)
	return []byte(xml.Header + element("Signature", content, "xmlns", dsigNamespace, "Id", signatureID))
}

func (s xmlSignature) signedInfo() xmlNode {
	method := "http://www.w3.org/2001/04/xmldsig-more#ecdsa-sha256"
	if s.chain[0].PublicKeyAlgorithm == x509.RSA {
		method = "http://www.w3.org/2001/04/xmldsig-more#rsa-sha256"
	}
	refer := func(target xmlNode, kind, transforms string) string {
		digest := digestElements(digestOf(target.canonical()))
		return element("Reference", transforms+digest, "Type", kind, "URI", "#"+target.id)
	}
	methods := algorithm("CanonicalizationMethod", canonicalXML) + algorithm("SignatureMethod", method)
	return xmlNode{name: "SignedInfo", content: methods +
		refer(s.packageObject(), dsigNamespace+"Object", "") +
		refer(s.officeObject(), dsigNamespace+"Object", "") +
		refer(s.signedProperties(), "http://uri.etsi.org/01903#SignedProperties",
			element("Transforms", algorithm("Transform", canonicalXML)))}
}

// signatureValue, in canonical form, is what an XAdES timestamp is about.
func (s xmlSignature) signatureValue() xmlNode {
	return xmlNode{name: "SignatureValue", content: encodeBase64(s.value)}
}

func (s xmlSignature) packageObject() xmlNode {
	var references strings.Builder
	for _, ref := range s.manifest.references {
		references.WriteString(element("Reference", transformsOf(ref)+digestElements(ref.digest), "URI", ref.uri()))
	}
	signatureTime := element("mdssi:SignatureTime",
		element("mdssi:Format", "YYYY-MM-DDThh:mm:ssTZD")+element("mdssi:Value", formatTime(s.time)),
		"xmlns:mdssi", opcNamespace+"digital-signature")
	manifest := element("Manifest", references.String())
	return xmlNode{"Object", "idPackageObject", manifest + signatureProperty("idSignatureTime", signatureTime)}
}

func transformsOf(ref reference) string {
	if !isRelationshipsPart(ref.name) {
		return ""
	}
	var selected strings.Builder
	for _, id := range ref.relationshipIDs {
		selected.WriteString(element("mdssi:RelationshipReference", "",
			"xmlns:mdssi", opcNamespace+"digital-signature", "SourceId", id))
	}
	selection := element("Transform", selected.String(), "Algorithm", opcNamespace+"RelationshipTransform")
	return element("Transforms", selection+algorithm("Transform", canonicalXML))
}

func (m manifest) comment() string { return fmt.Sprintf("Package digest sha256:%x", m.packageDigest) }

// officeObject has the children that MS-OFFCRYPTO 2.5.2.5 lists. The package
// digest goes in the comments, the one place there for free text.
func (s xmlSignature) officeObject() xmlNode {
	var info string
	for _, field := range [][2]string{
		{"SetupID", ""}, {"SignatureText", ""}, {"SignatureImage", ""}, {"SignatureComments", s.manifest.comment()},
		{"WindowsVersion", "0.0"}, {"OfficeVersion", "0.0"}, {"ApplicationVersion", "0.0"},
		{"Monitors", "0"}, {"HorizontalResolution", "0"}, {"VerticalResolution", "0"}, {"ColorDepth", "0"},
		{"SignatureProviderId", "{00000000-0000-0000-0000-000000000000}"}, {"SignatureProviderUrl", ""},
		{"SignatureProviderDetails", "0"}, {"SignatureType", "1"},
	} {
		info += element(field[0], field[1])
	}
	info = element("SignatureInfoV1", info, "xmlns", "http://schemas.microsoft.com/office/2006/digsig")
	return xmlNode{"Object", "idOfficeObject", signatureProperty("idOfficeV1Details", info)}
}

// signedProperties names the whole chain, since KeyInfo itself is not signed.
func (s xmlSignature) signedProperties() xmlNode {
	var certificates string
	for _, cert := range s.chain {
		certificates += element("xd:Cert", element("xd:CertDigest", digestElements(digestOf(cert.Raw)))+
			element("xd:IssuerSerial", element("X509IssuerName", textEscaper.Replace(issuerName(cert)))+
				element("X509SerialNumber", cert.SerialNumber.String())))
	}
	policy := element("xd:SignaturePolicyIdentifier", element("xd:SignaturePolicyImplied", ""))
	return xmlNode{"xd:SignedProperties", "idSignedProperties", element("xd:SignedSignatureProperties",
		element("xd:SigningTime", formatTime(s.time))+element("xd:SigningCertificate", certificates)+policy)}
}

func (s xmlSignature) unsignedProperties() string {
	if s.token == nil {
		return ""
	}
	stamp := algorithm("CanonicalizationMethod", canonicalXML) +
		element("xd:EncapsulatedTimeStamp", encodeBase64(s.token))
	properties := element("xd:UnsignedSignatureProperties", element("xd:SignatureTimeStamp", stamp))
	return element("xd:UnsignedProperties", properties)
}

func signatureProperty(id, content string) string {
	return element("SignatureProperties", element("SignatureProperty", content, "Id", id, "Target", "#"+signatureID))
}

func digestElements(digest []byte) string {
	return algorithm("DigestMethod", "http://www.w3.org/2001/04/xmlenc#sha256") +
		element("DigestValue", encodeBase64(digest))
}

func algorithm(name, uri string) string { return element(name, "", "Algorithm", uri) }

func encodeBase64(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

// The escapes of Canonical XML 1.0, section 2.3.
var (
	textEscaper      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;")
	attributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;",
		"\t", "&#x9;", "\n", "&#xA;", "\r", "&#xD;")
)

// element writes canonical XML, given attributes as names and values in
// canonical order: namespaces first, then the rest by name.
func element(name, content string, attributes ...string) string {
	start := "<" + name
	for i := 0; i < len(attributes); i += 2 {
		start += " " + attributes[i] + `="` + attributeEscaper.Replace(attributes[i+1]) + `"`
	}
	return start + ">" + content + "</" + name + ">"
}
