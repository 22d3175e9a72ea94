-- A snapshot, which a source is compared with.
SELECT must(psi IS NULL OR psi >= 0), must(unseen IS NULL OR unseen <= 1) FROM tdrift('source', NULL, :text)
SELECT must(missing_now IS NULL) FROM tdrift('SELECT * FROM source WHERE 0', NULL, :text)
