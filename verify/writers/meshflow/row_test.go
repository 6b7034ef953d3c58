package meshflow

import (
	"math/rand/v2"
	"testing"
)

func TestTextIsCutAfter200Characters(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("👍語éaaaaaaaaaaaaaaaa")
	for range 5000 {
		characters, kinds := make([]rune, random.IntN(300)), 1+random.IntN(len(alphabet))
		for i := range characters {
			characters[i] = alphabet[random.IntN(kinds)]
		}
		if got, want := first200([]byte(string(characters))), string(characters[:min(200, len(characters))]); string(got) != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
