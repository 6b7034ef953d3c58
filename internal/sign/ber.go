package sign

import (
	"encoding/asn1"
	"errors"
)

var errNotBER = errors.New("the data is not ASN.1")

// definite rewrites one BER value as encoding/asn1 reads it: each length stated
// in its shortest form, and each octet string in one piece. DER stays as it is.
func definite(ber []byte) ([]byte, error) {
	value, rest, err := readBER(ber, 0)
	if err != nil || len(rest) > 0 {
		return nil, errNotBER
	}
	return mustMarshal(value), nil
}

func readBER(ber []byte, depth int) (value asn1.RawValue, rest []byte, err error) {
	const maxDepth, longTag, compound = 64, 0x1F, 0x20
	// No structure of CMS has a tag above 30.
	if len(ber) < 2 || ber[0] == 0 || ber[0]&longTag == longTag || depth > maxDepth {
		return value, nil, errNotBER
	}
	value = asn1.RawValue{Class: int(ber[0] >> 6), Tag: int(ber[0] & longTag), IsCompound: ber[0]&compound != 0}
	openEnded := ber[1] == 0x80 && value.IsCompound
	content := ber[2:]
	if !openEnded {
		content, rest, err = cutBERContent(ber[1:])
	}
	if err != nil || !value.IsCompound {
		value.Bytes = content
		return value, rest, err
	}
	inPieces := value.Class == asn1.ClassUniversal && value.Tag == asn1.TagOctetString
	value.IsCompound = !inPieces
	for openEnded || len(content) > 0 {
		if openEnded && len(content) >= 2 && content[0] == 0 && content[1] == 0 {
			return value, content[2:], nil
		}
		var item asn1.RawValue
		if item, content, err = readBER(content, depth+1); err != nil {
			return value, nil, err
		}
		if inPieces {
			value.Bytes = append(value.Bytes, item.Bytes...)
		} else {
			value.Bytes = append(value.Bytes, mustMarshal(item)...)
		}
	}
	return value, rest, nil
}

// cutBERContent reads a stated length, and cuts that many bytes from what follows it.
func cutBERContent(ber []byte) (content, rest []byte, err error) {
	length, rest := int(ber[0]), ber[1:]
	if length >= 0x80 {
		digits := length - 0x80
		if digits == 0 || digits > len(rest) {
			return nil, nil, errNotBER
		}
		length = 0
		for _, digit := range rest[:digits] {
			length = min(length<<8|int(digit), len(ber)) // too long either way, and it cannot overflow
		}
		rest = rest[digits:]
	}
	if length > len(rest) {
		return nil, nil, errNotBER
	}
	return rest[:length], rest[length:], nil
}
