package sign

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Names from the Open Packaging Conventions (ECMA-376 part 2).
const (
	opcNamespace = "http://schemas.openxmlformats.org/package/2006/"
	originType   = opcNamespace + "relationships/digital-signature/origin"

	contentTypesPart = "[Content_Types].xml"
	rootRelsPart     = "_rels/.rels"
	signatureFolder  = "_xmlsignatures/"
	signaturePart    = signatureFolder + "sig1.xml"
	originPart       = signatureFolder + "origin.sigs"
	originRelsPart   = signatureFolder + "_rels/origin.sigs.rels"
	attachmentFolder = "ledgerproof/"
)

// manifest is what a signature says about a package.
type manifest struct {
	references []reference
	// packageDigest covers the name and exact bytes of every part but the
	// signature. OPC alone leaves out the content types and the origin.
	packageDigest []byte
}

type reference struct {
	name, contentType string
	relationshipIDs   []string
	digest            []byte
}

func (r reference) uri() string { return "/" + r.name + "?ContentType=" + r.contentType }

func isRelationshipsPart(name string) bool { return strings.HasSuffix(name, ".rels") }

func (w workbookParts) manifest() (manifest, error) {
	types, err := w.contentTypes()
	if err != nil {
		return manifest{}, err
	}
	var m manifest
	var listing []byte
	for _, name := range slices.Sorted(maps.Keys(w)) {
		if name == signaturePart {
			continue
		}
		digest, err := w[name].digest()
		if err != nil {
			return manifest{}, err
		}
		listing = fmt.Appendf(listing, "%x  %s\n", digest, name)
		if name == contentTypesPart || name == originPart || name == originRelsPart {
			continue
		}
		ref := reference{name: name, contentType: types.of(name), digest: digest}
		if isRelationshipsPart(name) {
			if ref.relationshipIDs, ref.digest, err = w.transformRelationships(name); err != nil {
				return manifest{}, err
			}
		}
		m.references = append(m.references, ref)
	}
	m.packageDigest = digestOf(listing)
	return m, nil
}

func (w workbookParts) decode(name string, into any) error {
	data, err := w.read(name)
	if err != nil {
		return err
	}
	if xml.Unmarshal(data, into) != nil {
		return fmt.Errorf("the part %q is not well-formed XML", name)
	}
	return nil
}

// contentTypes maps "/part/name" and ".extension", in lower case, to a content type.
type contentTypes map[string]string

func (w workbookParts) contentTypes() (contentTypes, error) {
	var list struct {
		Default, Override []struct {
			Extension   string `xml:",attr"`
			PartName    string `xml:",attr"`
			ContentType string `xml:",attr"`
		}
	}
	if err := w.decode(contentTypesPart, &list); err != nil {
		return nil, err
	}
	types := contentTypes{}
	for _, entry := range list.Default {
		types[strings.ToLower("."+entry.Extension)] = entry.ContentType
	}
	for _, entry := range list.Override {
		types[strings.ToLower(entry.PartName)] = entry.ContentType
	}
	for _, contentType := range types {
		// The manifest repeats a default type for each part, which would multiply a huge one.
		if len(contentType) > maxNameLen {
			return nil, fmt.Errorf("a content type is longer than the limit of %d bytes", maxNameLen)
		}
	}
	return types, nil
}

func (c contentTypes) of(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(c["/"+name], c[path.Ext(name)])
}

type relationship struct {
	ID         string `xml:"Id,attr"`
	Target     string `xml:",attr"`
	TargetMode string `xml:",attr"`
	Type       string `xml:",attr"`
}

// transformRelationships applies OPC's relationship transform and canonical
// XML, and returns the ids that it kept with the digest of the result.
func (w workbookParts) transformRelationships(name string) (ids []string, digest []byte, err error) {
	var list struct{ Relationship []relationship }
	if err := w.decode(name, &list); err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(list.Relationship, func(a, b relationship) int { return strings.Compare(a.ID, b.ID) })
	canonical := []byte(`<Relationships xmlns="` + opcNamespace + `relationships">`)
	for _, rel := range list.Relationship {
		if rel.Type == originType {
			continue
		}
		if rel.TargetMode == "" {
			rel.TargetMode = "Internal"
		}
		ids = append(ids, rel.ID)
		canonical = append(canonical, element("Relationship", "",
			"Id", rel.ID, "Target", rel.Target, "TargetMode", rel.TargetMode, "Type", rel.Type)...)
	}
	return ids, digestOf(canonical, []byte("</Relationships>")), nil
}

// insert adds children at the end of a part's root element.
func (w workbookParts) insert(name, root, children string) error {
	data, err := w.read(name)
	if err != nil {
		return err
	}
	end := bytes.LastIndex(data, []byte("</"+root+">"))
	if end < 0 {
		return fmt.Errorf("the part %q has no %s element", name, root)
	}
	w[name] = part{data: slices.Concat(data[:end], []byte(children), data[end:])}
	return nil
}
