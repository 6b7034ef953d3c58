package formats

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func postgresDump(body string) string {
	return "--\n-- PostgreSQL database dump\n--\n\n\\restrict abc\nSET standard_conforming_strings = on;\n" + body +
		"\n--\n-- PostgreSQL database dump complete\n--\n\n\\unrestrict abc\n\n"
}

func mysqlDump(body string) string {
	return "/*M!999999\\- enable the sandbox mode */ \n/*!40101 SET NAMES utf8mb4 */;\n" + body +
		"\n-- Dump completed on 2027-01-05 17:34:46\n"
}

const (
	postgresTable = "CREATE TABLE public.t (id bigint NOT NULL, \"text\" text, n double precision);\n"
	postgresRows  = "COPY public.t (id, \"text\", n) FROM stdin;\n1\té \"q\" it's\\r\\n\\\\x\t1.5\n2\t\t\\N\n\\.\n"
	mysqlTable    = "CREATE TABLE `t` (\n`id` int(11) NOT NULL AUTO_INCREMENT,\n`text` longtext,\n`n` double,\n" +
		"PRIMARY KEY (`id`),\nKEY `k` (`n`)\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;\n"
	mysqlRows = "INSERT INTO `t` VALUES\n(1,'é \\\"q\\\" it\\'s\\r\\n\\\\x',1.5),\n(2,'',NULL);\n"
)

var serverSamples = map[string]string{
	"copy":           postgresDump(postgresTable + postgresRows),
	"copy, CR LF":    strings.ReplaceAll(postgresDump(postgresTable+postgresRows), "\n", "\r\n"),
	"copy data only": postgresDump(postgresRows),
	"inserts": postgresDump(postgresTable + "INSERT INTO public.t VALUES\n\t(1, 'é \"q\" it''s\r\n\\x', 1.5),\n" +
		"\t(2, '', NULL) ON CONFLICT DO NOTHING;"),
	"column inserts": postgresDump("INSERT INTO public.t (id, text, n) VALUES (1, 'é \"q\" it''s\r\n\\x', '1.5');\n" +
		"INSERT INTO public.t (id, text, n) VALUES (2, '', NULL);"),
	"mariadb":   mysqlDump(mysqlTable + mysqlRows),
	"mysql":     mysqlDump("SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ 'a:1-5';\n" + mysqlTable + strings.ReplaceAll(mysqlRows, "\n(", "(")),
	"copy text": "id\ttext\tn\n1\té \"q\" it's\\r\\n\\\\x\t1.5\n2\t\t\\N\n",
}

func TestServerExportsGiveTheSameRecords(t *testing.T) {
	want := []string{`{"id":1,"text":"é \"q\" it's\r\n\\x","n":1.5}`, `{"id":2,"text":"","n":null}`}
	for _, size := range []int{blockSize, 16} {
		withBlockSize(t, size)
		for name, content := range serverSamples {
			if got, err := readTable(saved(t, content), "*", Options{}); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s in blocks of %d: got %q, %v", name, size, got, err)
			}
		}
	}
}

func TestTabsAreToldFromCopyText(t *testing.T) {
	for cell, want := range map[string]string{
		`a\nb`:         `"a\nb"`,
		`C:\data\new`:  `"C:\\data\\new"`,
		`{"a":"x\ny"}`: `"{\"a\":\"x\\ny\"}"`,
		`"a ""b"" \n"`: `"a \"b\" \\n"`,
		"\"a\n\\nb\"":  `"a\n\\nb"`,
		`"a\\"`:        `"\"a\\\""`,
	} {
		got, err := readTable(saved(t, "id\ttext\tn\n1\t"+cell+"\t2\n3\tx\t4\n"), "*", Options{})
		if err != nil || got[0] != `{"id":1,"text":`+want+`,"n":2}` {
			t.Errorf("%s: got %q, %v", cell, got, err)
		}
	}
}

func TestACutOffServerDumpIsAnError(t *testing.T) {
	for _, name := range []string{"copy", "inserts", "mariadb"} {
		content := serverSamples[name]
		for end := 60; end < strings.Index(content, "ump complete"); end += 3 {
			if _, err := readTable(saved(t, content[:end]), "*", Options{}); err == nil {
				t.Fatalf("no error for %q", content[:end])
			}
		}
	}
}

// outcome returns the error of reading a file, or else the oddities of its first table with this name.
func outcome(t *testing.T, content, name string) string {
	f, err := Open(saved(t, content), Options{})
	if err != nil {
		return err.Error()
	}
	defer func() { _ = f.Close() }()
	table, err := f.Table(name)
	if table != nil {
		err = table.Each(func(int, *Record) error { return nil })
	}
	if _, finishErr := f.Finish(); err != nil || finishErr != nil {
		return errors.Join(err, finishErr).Error()
	}
	oddities, err := table.Oddities()
	if err != nil {
		t.Fatal(err)
	}
	var said []string
	for _, oddity := range oddities {
		said = append(said, oddity.Sentence)
	}
	return strings.Join(said, " ")
}

func TestWhatLoadingAServerDumpWouldChange(t *testing.T) {
	const refused, meddles = "never run", "can rewrite"
	after := func(sql string) string { return postgresDump(postgresTable + postgresRows + sql) }
	before := func(sql string) string { return postgresDump(postgresTable + sql + "\n" + postgresRows) }
	myAfter := func(sql string) string { return mysqlDump(mysqlTable + mysqlRows + sql) }
	myBefore := func(sql string) string { return mysqlDump(mysqlTable + sql + "\n" + mysqlRows) }
	myTable := func(old, now string) string { return mysqlDump(strings.Replace(mysqlTable, old, now, 1) + mysqlRows) }
	function := func(body string) string {
		return "CREATE FUNCTION public.f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + body + " END $$;\n"
	}
	trigger := func(when string) string {
		return "CREATE TRIGGER g " + when + " ON public.t FOR EACH ROW EXECUTE FUNCTION public.f();"
	}
	myTrigger := func(when, body string) string {
		return "DELIMITER ;;\n/*!50003 CREATE*/ /*!50017 DEFINER=`a`@`b`*/ /*!50003 TRIGGER g " + when +
			" ON t FOR EACH ROW " + body + " */;;\nDELIMITER ;\n"
	}
	for _, c := range [][2]string{
		{after(function("RAISE 'no UPDATE of t';") + trigger("BEFORE UPDATE OR DELETE")), ""},
		{after("CREATE RULE r AS ON DELETE TO public.t DO INSTEAD NOTHING;"), ""},
		{after("ALTER TABLE ONLY public.t ADD CONSTRAINT k UNIQUE (id);"), ""},
		{after("UPDATE public.t SET n = 1;"), refused},
		{after("DELETE FROM public.t;"), refused},
		{after("DROP TABLE public.t;"), refused},
		{after("DO $$ BEGIN END $$;"), refused},
		{after("SELECT public.f();"), refused},
		{after("SELECT pg_catalog.setval('s', public.f());"), refused},
		{after("ALTER TABLE public.t ALTER COLUMN n TYPE int;"), refused},
		{after("ALTER TABLE public.t OWNER TO a, DROP COLUMN n;"), refused},
		{after("ALTER INDEX public.t RENAME TO u;"), refused},
		{after("\\i other.sql"), refused},
		{after("COMMENT ON TABLE t IS :DBNAME;"), refused},
		{after("COMMENT ON TABLE t IS E'\\''; DELETE FROM t; --';"), refused},
		{after("COMMENT ON TABLE t IS [; DELETE FROM t; ];"), refused},
		{after("-- a\rDELETE FROM t;"), refused},
		{after("/* /* */ COMMENT ' */ DELETE FROM t; --';"), refused},
		{after("CREATE TABLE public.u (a) AS SELECT public.f();"), refused},
		{after("SET standard_conforming_strings = off;"), refused},
		{after("\\connect other"), "more than one database"},
		{after("COPY public.t (id, \"text\", n) FROM stdin;\n3\t\\101\t1\n\\.\n"), "backslash"},
		{after("INSERT INTO public.t (n, id, text) VALUES (1, 2, '');"), "other columns"},
		{after(function("NEW.n := 1; RETURN NEW;") + trigger("BEFORE UPDATE")), meddles},
		{after(function("RETURN NULL;") + trigger("BEFORE INSERT")), meddles},
		{after(function("DELETE FROM t;") + trigger("AFTER INSERT")), meddles},
		{after("CREATE RULE r AS ON INSERT TO public.t DO INSTEAD NOTHING;"), meddles},
		{after(function("DELETE FROM t;") + "CREATE INDEX i ON public.t USING btree (public.f());"), "runs a function"},
		{after(function("DELETE FROM t;") + "REFRESH MATERIALIZED VIEW public.v;"), "runs a function"},
		{after("CREATE TABLE public.u (a int) INHERITS (public.t);"), "shares its rows"},
		{before(function("RETURN NEW;") + trigger("AFTER INSERT")), "before rows"},
		{before("CREATE UNIQUE INDEX i ON public.t USING btree (n);"), "from before its rows"},
		{before("BEGIN;"), "uncommitted"},
		{before("SET client_encoding = 'LATIN1';"), "a setting"},
		{postgresDump("INSERT INTO public.t VALUES (1);"), "--column-inserts"},
		{"PGDMP\x01\x0e\x00", "pg_restore -f"},
		{"1\tx\t" + strings.Repeat("a1", 32) + "\n2\ty\t" + strings.Repeat("b2", 32) + "\n", "HEADER"},

		{myAfter(myTrigger("BEFORE UPDATE", "SIGNAL SQLSTATE '45000'")), ""},
		{myBefore("SET @m=@@sql_mode, sql_mode='ORACLE'; SET sql_mode=@m;"), ""},
		{myAfter("/*!40000 UPDATE t SET n=1 */;"), refused},
		{myAfter("/*M!100000 DELETE FROM t */;"), refused},
		{myAfter("/*!99999 CREATE VIEW v AS */ DELETE FROM t;"), refused},
		{myAfter("/*!40101 SET @a='*/ DELETE FROM t; -- ' */;"), refused},
		{myAfter("INSERT INTO `t` VALUES (3,'',1)/*!40000 ,(4,'',1) */;"), refused},
		{myAfter("INSERT INTO `t` VALUES (1,'',1) ON DUPLICATE KEY UPDATE n=2;"), refused},
		{myAfter("LOCK TABLES (; DELETE FROM t; );"), refused},
		{myAfter("CREATE TABLE u (a int) ENGINE=; DELETE FROM t;"), refused},
		{myAfter("DROP TABLE `t`;"), refused},
		{myAfter("SET @a=f();"), refused},
		{myAfter("REPLACE INTO `t` VALUES (1,'',1);"), "declared unique"},
		{myAfter(myTrigger("BEFORE INSERT", "SET NEW.n=1")), meddles},
		{myAfter(myTrigger("BEFORE UPDATE", "SET @a=1; DELETE FROM t")), meddles},
		{myBefore(myTrigger("AFTER INSERT", "SET @a=1")), "before rows"},
		{myBefore("SET @m='NO_BACKSLASH_ESCAPES';"), "a setting"},
		{myBefore("SET NAMES latin1;"), "another encoding"},
		{myBefore("SET autocommit=0;"), "uncommitted"},
		{myTable("longtext", "varchar(3)"), "refuse or change"},
		{myTable("double", "int"), "refuse or change"},
		{myTable("utf8mb4", "ascii"), "refuse or change"},
		{myTable("double", "double NOT NULL"), "NOT NULL"},
		{myTable("InnoDB", "BLACKHOLE"), "engine"},
	} {
		if got := outcome(t, c[0], "t"); !strings.Contains(got, c[1]) || c[1] == "" && got != "" {
			t.Errorf("got %q, want %q, for\n%s", got, c[1], c[0])
		}
	}
}

// fuzzBlocks demands that small blocks give what one large block gives.
func fuzzBlocks(f *testing.F, wrap func(string) string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		path := saved(t, wrap(body))
		want, wantErr := readTable(path, "*", Options{})
		withBlockSize(t, 16)
		got, err := readTable(path, "*", Options{})
		if errors.Is(err, ErrInternal) || (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
	})
}

func FuzzPostgresDumps(f *testing.F) {
	fuzzBlocks(f, postgresDump, postgresTable+postgresRows, postgresRows,
		postgresTable+"INSERT INTO public.t VALUES\n\t(1, '\n\t(', 2),\n\t(2, DEFAULT, true);",
		"CREATE FUNCTION f() LANGUAGE sql BEGIN ATOMIC\nSELECT $a$;$a$, E'\\'';\nEND;\nALTER TABLE t ADD CONSTRAINT c CHECK (a[1]);")
}

func FuzzMySQLDumps(f *testing.F) {
	fuzzBlocks(f, mysqlDump, mysqlTable+mysqlRows, "INSERT INTO t (a,b) VALUES (0x00,_binary '\xff');",
		"/*!50001 CREATE VIEW v AS\nSELECT 1 */;\nDELIMITER ;;\nCREATE PROCEDURE p() BEGIN\nSET @a=1;\nEND ;;\nDELIMITER ;\n")
}

func FuzzCopyText(f *testing.F) {
	f.Add("a\\N\t\r\n\b\"", `\N`)
	f.Fuzz(func(t *testing.T, a, b string) {
		line := AppendCopyText(append(AppendCopyText(nil, []byte(a)), '\t'), []byte(b))
		cells, err := new(Batch).splitCopyRow(line)
		if err != nil || len(cells) != 2 || !cells[0].Is(a) || !cells[1].Is(b) {
			t.Fatalf("%q reads back as %v, %v", line, cells, err)
		}
		if _, err := readTable(saved(t, "id\tn\n1\t\\N\n"+a), "*", Options{}); errors.Is(err, ErrInternal) {
			t.Fatal(err)
		}
	})
}
