package dialect

import (
	"testing"

	"ledgerproof/formats"
)

// The expected texts are what Python 3.11 and Node 20 print.
func TestTheMainWritersDialects(t *testing.T) {
	for _, c := range []struct {
		dialect      Dialect
		stored, want string
	}{
		{PythonSorted, `{"b":[250.0,20,1E-7,0.00001,1e16],"a":"é\u007f👍/"}`, `{"a": "\u00e9\u007f\ud83d\udc4d/", "b": [250.0, 20, 1e-07, 1e-05, 1e+16]}`},
		{JavaScript, `[250.0,-0,1E-07,0.000001,1e21,1.5e300,123456789012345678901]`, `[250,0,1e-7,0.000001,1e+21,1.5e+300,123456789012345680000]`},
		{JavaScript, `{"b":1,"10":2,"01":3,"9":4,"4294967295":5,"a":"\ud800\u2028"}`, "{\"9\":4,\"10\":2,\"b\":1,\"01\":3,\"4294967295\":5,\"a\":\"\\ud800\u2028\"}"},
		{Dialect{Order: CodeUnit}, `{"\ufb33":1,"😀":2}`, "{\"😀\":2,\"\ufb33\":1}"},
	} {
		v, err := new(formats.Parser).Parse([]byte(c.stored))
		if got := string(c.dialect.Append(nil, &v)); err != nil || got != c.want {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}
