package infer

import (
	"cmp"
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/recipe/jsonpath"
)

// complete adds what no hash can prove: the id, the roles and what is erasable.
// It goes by the first record, so that the recipe stays the same as the ledger grows.
func complete(r *recipe.Recipe, v *view) {
	r.Version = recipe.Version
	r.Name = "inferred"
	r.Title = "An unknown writer"
	r.Inferred = true
	r.Genesis = genesisSeen(r, v)
	first := 0
	if name, found := headerMember(r, v); found {
		r.Header = name
		first = 1
	}
	columns := slices.DeleteFunc(v.columns(), func(c *column) bool {
		return c.values[first] == formats.None || len(jsonpath.Split(c.path)) > 2
	})
	r.ID = guessID(columns, r.Order)
	r.Roles = guessRoles(r, columns, first)
	r.Erasable = guessErasable(r, columns, first)
	for _, f := range v.fields {
		read := slices.Contains(r.Reads(), f.Name)
		// A table has every column from the start, and only there does the type of an unnamed member matter.
		own := v.rows[first].Get(f.Name)
		if own != formats.None || read || f.Kind() == "json" && hasJSONText(v, f.Name) {
			if first > 0 && !own.Missing() {
				f.Type = f.Kind()
			}
			r.Fields = append(r.Fields, f)
		}
	}
	for _, name := range r.Reads() {
		if !slices.ContainsFunc(r.Fields, func(f recipe.Field) bool { return f.Name == name }) {
			r.Fields = append(r.Fields, recipe.Field{Name: name, Type: "any?"})
		}
	}
}

// headerMember finds a member that marks the first line, if that has neither hash nor link.
func headerMember(r *recipe.Recipe, v *view) (name string, found bool) {
	lacks := func(path string) bool { return path == "" || v.column(path).values[0].Missing() }
	if len(v.rows) < 2 || r.Hash.Field == "" || !lacks(r.Hash.Field) || !lacks(r.Link) {
		return "", false
	}
	for _, member := range v.rows[0].Items {
		if v.rows[1].Get(string(member.Name)) == formats.None {
			return string(member.Name), true
		}
	}
	return "", false
}

// genesisSeen returns the first link that cannot be the hash of a record, if the sample has one.
// Any other could be all that is left of a start that was cut off.
func genesisSeen(r *recipe.Recipe, v *view) []string {
	if r.Link == "" {
		return nil
	}
	hashes := v.column(cmp.Or(r.Hash.Field, r.Link)).values
	for i, link := range v.column(r.Link).values {
		hash := hashes[i]
		if r.Hash.Field == "" {
			hash = formats.None
		} else if hash.Empty() {
			continue // a header, or a record from before hashing
		}
		if r.Hash.CanOnlyStart(link.Text, hash.Text) {
			return []string{string(link.Text)}
		}
	}
	return nil
}

func hasJSONText(v *view, name string) bool {
	return slices.ContainsFunc(v.rows, func(row *ledger.Row) bool {
		return row.Stored(row.Get(name)).Kind == formats.String
	})
}

func guessID(columns []*column, order string) string {
	for _, likely := range idNames {
		for _, c := range columns {
			if likely.At(c.path) && c.unique() && (len(jsonpath.Split(c.path)) == 1 || likely.Has("uuid")) {
				return c.path
			}
		}
	}
	return order
}

func guessRoles(r *recipe.Recipe, columns []*column, first int) map[string]string {
	// A copy of a value that no hash covers is not the one to report on.
	trial := *r
	for _, c := range columns {
		trial.Erasable = append(trial.Erasable, c.path)
	}
	d := trial.Describe()
	covered := slices.DeleteFunc(slices.Clone(columns), func(c *column) bool {
		return d.Fields[d.Index(jsonpath.Split(c.path)[0])].Cover == field.CoverNone || c.values[first].Missing()
	})
	ranked := slices.Concat(covered, columns)
	roles := map[string]string{}
	for role, likeliest := range roleNames {
		for _, likely := range likeliest {
			fits := func(c *column) bool { return likely.At(c.path) && suits(role, c.values[first]) }
			if i := slices.IndexFunc(ranked, fits); i >= 0 {
				roles[role] = ranked[i].path
				break
			}
		}
	}
	return roles
}

func suits(role string, v *formats.Value) bool {
	switch role {
	case "time":
		_, ok := field.ParseTime(v)
		return ok
	case "cost":
		return v.Kind == formats.Number
	case "input", "output":
		return true
	}
	// Reports show these values, so they must be names and not sentences.
	return v.Kind == formats.Null ||
		v.Kind == formats.String && (role == "actor" || !strings.Contains(string(v.Text), " "))
}

// guessErasable takes all text but ids, times, hashes and words from a short list.
func guessErasable(r *recipe.Recipe, columns []*column, first int) (erasable []string) {
	fixed := []string{
		r.ID, r.Order, r.Link, r.ChainPer, r.Hash.Field,
		r.Roles["time"], r.Roles["run"], r.Roles["tool"], r.Roles["outcome"],
	}
	containsFixed := func(path string) bool {
		return slices.ContainsFunc(fixed, func(other string) bool { return strings.HasPrefix(other, path+".") })
	}
	for _, c := range columns {
		v, names := c.values[first], jsonpath.Split(c.path)
		_, isTime := field.ParseTime(v)
		switch {
		case len(names) > 1 && !containsFixed(jsonpath.Join(jsonpath.Root, names[0])):
		case slices.Contains(fixed, c.path), isTime, v.Kind == formats.Number, v.Kind == formats.Bool:
		case signatureNames.At(c.path), hashNames.At(c.path):
		case containsFixed(c.path) && c.path != r.Roles["input"]:
		case !fixedNames.At(c.path) || c.path == r.Roles["actor"]:
			erasable = append(erasable, c.path)
		}
	}
	return append(erasable, jsonpath.Others)
}
