-- docs/reference/database.md describes each table. There are no indexes: scans are quick, and loading stays cheap.
-- Running this on an older database adds what it lacks.

CREATE TABLE IF NOT EXISTS shoken (format_version INTEGER, last_report_key BIGINT, vocabulary VARCHAR);

CREATE TABLE IF NOT EXISTS reports (
    report_key BIGINT, report_id VARCHAR, facility VARCHAR, patient_id VARCHAR, accession VARCHAR,
    date DATE, time TIME, modality VARCHAR, version VARCHAR, sex VARCHAR, age VARCHAR,
    status VARCHAR, reason VARCHAR, language VARCHAR, text VARCHAR, has_impression BOOLEAN, regions VARCHAR,
    source VARCHAR, meta VARCHAR, scheme VARCHAR, model VARCHAR, folded_body VARCHAR, report_status VARCHAR
);

CREATE TABLE IF NOT EXISTS findings (
    report_key BIGINT, number INTEGER, finding VARCHAR, certainty VARCHAR, concept VARCHAR,
    site_text VARCHAR, site VARCHAR, side VARCHAR,
    size_mm DOUBLE, previous_size_mm DOUBLE, solid_size_mm DOUBLE, size_shared BOOLEAN,
    count INTEGER, multiple BOOLEAN, change VARCHAR, diagnoses VARCHAR, characteristics VARCHAR,
    advice VARCHAR, advice_examination VARCHAR, advice_days INTEGER, in_findings BOOLEAN, in_impression BOOLEAN,
    start INTEGER, "end" INTEGER, sentence VARCHAR, model VARCHAR, folded_words VARCHAR, folded_sentence VARCHAR,
    short_axis_mm DOUBLE, size_below_mm DOUBLE, size_above_mm DOUBLE, severity VARCHAR, placement VARCHAR, scores VARCHAR
);

CREATE TABLE IF NOT EXISTS attributes (
    report_key BIGINT, number INTEGER, kind VARCHAR, text VARCHAR, concept VARCHAR, certainty VARCHAR, model VARCHAR,
    site VARCHAR, side VARCHAR
);

CREATE TABLE IF NOT EXISTS report_advice (
    report_key BIGINT, number INTEGER, text VARCHAR, examination VARCHAR, interval_days INTEGER,
    start INTEGER, "end" INTEGER, sentence VARCHAR, model VARCHAR, purpose VARCHAR
);

CREATE TABLE IF NOT EXISTS report_scores (
    report_key BIGINT, number INTEGER, name VARCHAR, value VARCHAR, amount DOUBLE, text VARCHAR,
    start INTEGER, "end" INTEGER, sentence VARCHAR, model VARCHAR
);

CREATE TABLE IF NOT EXISTS remarks (
    report_key BIGINT, kind VARCHAR, text VARCHAR, start INTEGER, "end" INTEGER, sites VARCHAR, model VARCHAR
);

CREATE TABLE IF NOT EXISTS labels (
    report_key BIGINT, scheme VARCHAR, label VARCHAR, certainty VARCHAR, evidence VARCHAR, model VARCHAR
);

CREATE TABLE IF NOT EXISTS predictions (
    report_key BIGINT, identity BIGINT, digest BIGINT, text_digest BIGINT, status VARCHAR,
    structured_by VARCHAR, labelled_by VARCHAR, loaded_at TIMESTAMP, record BLOB
);

CREATE TABLE IF NOT EXISTS corrections (
    report_key BIGINT, text_digest BIGINT, author VARCHAR, corrected_at TIMESTAMP, record VARCHAR
);

CREATE TABLE IF NOT EXISTS correction_history (
    report_key BIGINT, text_digest BIGINT, author VARCHAR, corrected_at TIMESTAMP, record VARCHAR,
    number INTEGER, action VARCHAR, source INTEGER, previous INTEGER
);

CREATE TABLE IF NOT EXISTS superseded (report_key BIGINT, text_digest BIGINT, version VARCHAR, text VARCHAR, replaced_at TIMESTAMP);
ALTER TABLE superseded ADD COLUMN IF NOT EXISTS report_status VARCHAR;
ALTER TABLE superseded ADD COLUMN IF NOT EXISTS facility VARCHAR;
ALTER TABLE superseded ADD COLUMN IF NOT EXISTS patient_id VARCHAR;
ALTER TABLE superseded ADD COLUMN IF NOT EXISTS passed_over BOOLEAN;

CREATE TABLE IF NOT EXISTS earlier_inputs (report_key BIGINT, digest BIGINT);

CREATE TABLE IF NOT EXISTS blocked (facility VARCHAR, patient_id VARCHAR, report_id VARCHAR);
ALTER TABLE blocked ADD COLUMN IF NOT EXISTS identity BIGINT;
ALTER TABLE blocked ADD COLUMN IF NOT EXISTS text_digest BIGINT;
ALTER TABLE blocked ADD COLUMN IF NOT EXISTS study VARCHAR;

CREATE TABLE IF NOT EXISTS validations (
    validation INTEGER, filters VARCHAR, seed BIGINT, drawn_on DATE, model VARCHAR, words VARCHAR
);

CREATE TABLE IF NOT EXISTS validation_reports (
    report_key BIGINT, text_digest BIGINT, validation INTEGER, stratum VARCHAR, position BIGINT,
    drawn BOOLEAN, sentence VARCHAR, correct BOOLEAN
);

CREATE TABLE IF NOT EXISTS concepts (concept VARCHAR, kind VARCHAR, en VARCHAR, ja VARCHAR, zh VARCHAR);

CREATE TABLE IF NOT EXISTS concept_ancestors (concept VARCHAR, ancestor VARCHAR);

CREATE TABLE IF NOT EXISTS user_files (kind VARCHAR, name VARCHAR, content BLOB);

CREATE OR REPLACE VIEW report_corrections AS
SELECT c.report_key, c.author, c.corrected_at, c.text_digest <> p.text_digest AS stale
FROM corrections c JOIN predictions p USING (report_key);

CREATE OR REPLACE VIEW report_findings AS
SELECT report_key, report_id, facility, patient_id, date, modality,
    f.* EXCLUDE (report_key, folded_words, folded_sentence)
FROM findings f JOIN reports USING (report_key);

CREATE OR REPLACE VIEW positive_findings AS FROM report_findings WHERE certainty IN ('present', 'suspected');

CREATE OR REPLACE VIEW report_labels AS
SELECT report_key, report_id, facility, patient_id, date, l.* EXCLUDE (report_key)
FROM labels l JOIN reports USING (report_key);

CREATE TABLE IF NOT EXISTS lesion_links (
    report_key BIGINT, other_report_key BIGINT, facility VARCHAR, patient_id VARCHAR, same BOOLEAN,
    author VARCHAR, decided_at TIMESTAMP, lesion VARCHAR, other_lesion VARCHAR
);

CREATE TABLE IF NOT EXISTS followup_closures (
    report_key BIGINT, facility VARCHAR, patient_id VARCHAR, reason VARCHAR, note VARCHAR,
    closed_by VARCHAR, closed_at TIMESTAMP, reopened_by VARCHAR, reopened_at TIMESTAMP, anchor VARCHAR
);

CREATE TABLE IF NOT EXISTS followup_rules (content VARCHAR);

CREATE TABLE IF NOT EXISTS recist_targets (
    report_key BIGINT, facility VARCHAR, patient_id VARCHAR, author VARCHAR, decided_at TIMESTAMP, anchors VARCHAR
);
