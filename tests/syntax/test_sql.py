"""Statements of SQL, in its dialects."""

import pytest

from hashline_server.core.text.structure import NoBlock
from hashline_server.core.text.text import Text

NEXT = "CREATE INDEX by_id ON shop(id)"
MYSQL_BODY = "BEGIN\nIF a THEN\nSET b = 'it\\'s; END';\nEND IF;\n\nSELECT 1; # why's that\nEND"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("above", "code", "below"),
    [
        # SQL Server
        ("", "CREATE TABLE total (\n  id INT,\n  PRIMARY KEY NONCLUSTERED (id)\n)\n", f"GO\n{NEXT}\nGO\n"),
        ("", "CREATE TABLE [dbo].[total] (\n  [End] INT\n)\nWITH (A = B)\n", f"{NEXT}\ngo\n"),
        ("", "CREATE VIEW total AS\n\nSELECT 1\nUNION ALL\nSELECT 2\n", "SELECT 3\nGO\n"),
        (
            "",
            "CREATE OR ALTER PROC total\nAS\nSET NOCOUNT ON;\n\nCREATE TABLE #a (b INT);\nSELECT 1;\n",
            "GO\nSELECT 2\n",
        ),
        ("GO\n", "UPDATE a\nSET b = 1\nWHERE c\n", "SET @d = 1\n"),
        ("GO\n", "INSERT INTO a\nVALUES (1)\n", "SELECT 1\n"),
        ("GO\n", "INSERT INTO a\nSELECT 1\n", "SELECT 2\n"),
        ("GO\n", "ALTER TABLE a\nDROP COLUMN b\n", "DROP TABLE c\n"),
        ("GO\n", "ALTER TABLE a\nADD b INT\n", "ALTER TABLE c ADD d INT\n"),
        ("GO\n", "WITH a AS (SELECT 1)\nUPDATE b\nSET c = 1\n", "SELECT 2\n"),
        ("GO\n", "IF a = 1\nBEGIN\n  PRINT 'a'\nEND\nELSE\n  PRINT 'b'\n", "PRINT 'c'\n"),
        ("BEGIN\n", "SELECT CASE WHEN a THEN 1\nELSE 2\nEND\n", "END\nGO\n"),
        # MySQL
        ("DELIMITER $$\n\n", f"CREATE PROCEDURE total(IN a INT)\n{MYSQL_BODY} $$\n", "\nDELIMITER ;\n"),
        ("DELIMITER $$\nDROP FUNCTION a$$\n", f"CREATE FUNCTION total() RETURNS INT\n{MYSQL_BODY}$$\n", "DO 1$$\n"),
        (
            "delimiter //\n",
            f"CREATE DEFINER=`a`@`%` TRIGGER `total` AFTER INSERT ON a\n{MYSQL_BODY};\n//\n",
            "DO 1//\n",
        ),
        ("DELIMITER ;;\nDO 1;;\nDELIMITER ;\n", "CREATE TABLE total (\n  a INT\n);\n", "DO 1;\nDO 2;;\n"),
        # Oracle
        (
            "",
            "CREATE PACKAGE BODY total IS\nn NUMBER;\nPROCEDURE a IS\nBEGIN\nNULL;\nEND;\nEND total;\n/\n",
            f"{NEXT};\n",
        ),
        ("", "CREATE FUNCTION total RETURN NUMBER IS\nn NUMBER;\nBEGIN\nRETURN n;\nEND;\n", f"{NEXT};\n"),
        ("", "DECLARE\nn NUMBER;\nBEGIN\nNULL;\nEND;\n/\n", f"{NEXT};\n"),
        ("BEGIN\n", "  IF a THEN\n    b;\n  ELSE\n    c;\n  END IF;\n", "  d;\nEND;\n"),
        # PostgreSQL and SQLite
        ("", "CREATE TABLE @extschema@.total (\n  id int\n);\n", f"{NEXT};\n"),
        ("", "CREATE TABLE ${schema}.total (\n  id int\n);\n", f"{NEXT};\n"),
        ("", 'CREATE TABLE {{ schema }}."total" (\n  id int\n);\n', f"{NEXT};\n"),
        ("", 'CREATE VIEW :"schema".total AS\n  SELECT 1;\n', f"{NEXT};\n"),
        ("", "CREATE FUNCTION total() RETURNS int\nSET a = b\nAS $$\nSELECT 1;\n$$\n\nLANGUAGE sql;\n", "SELECT 2;\n"),
        ("", "CREATE TRIGGER total AFTER INSERT ON a\nBEGIN\nSELECT CASE a WHEN 1 THEN 2 END;\nEND;\n", "SELECT 3;\n"),
        ("", "WITH a AS (\n  SELECT 1\n)\n\nSELECT *\n\nFROM a;\n", "SELECT 2;\n"),
        ("", "SELECT a\nFROM b \\gset\n", "SELECT 2;\n"),
        ("SELECT * FROM (\n", "  SELECT a\n  FROM b\n", ") c;\n"),
    ],
)
def test_a_statement_ends_where_its_dialect_ends_it(grammars, above, code, below, ending):
    start, text = above.count("\n"), Text((above + code + below).replace("\n", ending).encode())
    lines = range(start, start + code.count("\n"))
    assert grammars.block("a.sql", text, start) == lines
    if "total" in code:
        assert [found.lines for found in grammars.definitions("a.sql", text, "total").definitions] == [lines]


@pytest.mark.parametrize(
    "code",
    [
        "CREATE TABLE a (\n  b INT\nGO\nSELECT (1))\n",
        "IF EXISTS (\n  SELECT 1)\nDROP TABLE a\nGO\n",
        "IF a\nBEGIN\nPRINT 'a'\nEND\nGO\n",
        "CREATE PROCEDURE a IS\nn NUMBER;\nBEGIN\nNULL;\nEND;\nGRANT EXECUTE ON a TO b;\n",
        "SELECT a\nFROM b; SELECT c\nFROM d;\n",
    ],
)
def test_a_statement_whose_end_is_not_certain_is_no_block(grammars, code):
    assert isinstance(grammars.block("a.sql", Text(code.encode()), 0), NoBlock)
