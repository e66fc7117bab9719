-- The rows are made up.
BEGIN TRANSACTION;
CREATE TABLE address (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	person_id INTEGER NOT NULL,
	channel VARCHAR NOT NULL,
	handle VARCHAR NOT NULL,
	blocked_at DATETIME,
	CONSTRAINT fk_address_person_id FOREIGN KEY(person_id) REFERENCES person (id) ON DELETE CASCADE,
	CONSTRAINT uq_address_channel_handle UNIQUE (channel, handle),
	CONSTRAINT uq_address_person_id_channel UNIQUE (person_id, channel)
);
INSERT INTO "address" VALUES(1,1,'made-up 学生','made-up 学生','2027-02-01 09:00:00.000000');
CREATE TABLE adjustment (
	id INTEGER NOT NULL,
	draft_id INTEGER NOT NULL,
	enrolment_id INTEGER NOT NULL,
	skipped BOOLEAN NOT NULL,
	note VARCHAR NOT NULL,
	CONSTRAINT pk_adjustment PRIMARY KEY (id),
	CONSTRAINT fk_adjustment_draft_id FOREIGN KEY(draft_id) REFERENCES draft (id) ON DELETE CASCADE,
	CONSTRAINT fk_adjustment_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolment (id) ON DELETE CASCADE,
	CONSTRAINT uq_adjustment_draft_id_enrolment_id UNIQUE (draft_id, enrolment_id)
);
INSERT INTO "adjustment" VALUES(1,1,1,1,'made-up 学生');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0012');
CREATE TABLE answer (
	id INTEGER NOT NULL,
	enrolment_id INTEGER NOT NULL,
	questionnaire VARCHAR NOT NULL,
	week INTEGER NOT NULL,
	item VARCHAR NOT NULL,
	value INTEGER NOT NULL,
	source VARCHAR NOT NULL,
	at DATETIME NOT NULL,
	CONSTRAINT pk_answer PRIMARY KEY (id),
	CONSTRAINT fk_answer_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolment (id) ON DELETE CASCADE,
	CONSTRAINT uq_answer_enrolment_id_questionnaire_week_item UNIQUE (enrolment_id, questionnaire, week, item)
);
INSERT INTO "answer" VALUES(1,1,'made-up 学生',1,'made-up 学生',1,'made-up 学生','2027-02-01 09:00:00.000000');
CREATE TABLE attempt (
	id INTEGER NOT NULL,
	message_id INTEGER NOT NULL,
	channel VARCHAR NOT NULL,
	started_at DATETIME NOT NULL,
	ended_at DATETIME,
	outcome VARCHAR,
	reason VARCHAR NOT NULL,
	CONSTRAINT pk_attempt PRIMARY KEY (id),
	CONSTRAINT fk_attempt_message_id FOREIGN KEY(message_id) REFERENCES message (id) ON DELETE CASCADE
);
INSERT INTO "attempt" VALUES(1,1,'made-up 学生','2027-02-01 09:00:00.000000','2027-02-01 09:00:00.000000','made-up 学生','made-up 学生');
CREATE TABLE audit (
	id INTEGER NOT NULL,
	course_id INTEGER NOT NULL,
	at DATETIME NOT NULL,
	actor VARCHAR NOT NULL,
	action VARCHAR NOT NULL,
	enrolment_id INTEGER,
	week INTEGER,
	revision INTEGER,
	CONSTRAINT pk_audit PRIMARY KEY (id),
	CONSTRAINT fk_audit_course_id FOREIGN KEY(course_id) REFERENCES courserun (id) ON DELETE CASCADE,
	CONSTRAINT fk_audit_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolment (id) ON DELETE SET NULL
);
INSERT INTO "audit" VALUES(1,1,'2027-02-01 09:00:00.000000','made-up 学生','made-up 学生',1,1,1);
CREATE TABLE call (
	id INTEGER NOT NULL,
	course_id INTEGER NOT NULL,
	name VARCHAR NOT NULL,
	reached INTEGER NOT NULL,
	done BOOLEAN NOT NULL,
	CONSTRAINT pk_call PRIMARY KEY (id),
	CONSTRAINT fk_call_course_id FOREIGN KEY(course_id) REFERENCES courserun (id) ON DELETE CASCADE,
	CONSTRAINT uq_call_course_id_name UNIQUE (course_id, name)
);
INSERT INTO "call" VALUES(1,1,'made-up 学生',1,1);
CREATE TABLE consent (
	id INTEGER NOT NULL,
	enrolment_id INTEGER NOT NULL,
	agreed BOOLEAN NOT NULL,
	version VARCHAR NOT NULL,
	source VARCHAR NOT NULL,
	at DATETIME NOT NULL,
	CONSTRAINT pk_consent PRIMARY KEY (id),
	CONSTRAINT fk_consent_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolment (id) ON DELETE CASCADE,
	CONSTRAINT uq_consent_enrolment_id UNIQUE (enrolment_id)
);
INSERT INTO "consent" VALUES(1,1,1,'made-up 学生','made-up 学生','2027-02-01 09:00:00.000000');
CREATE TABLE consentform (
	id INTEGER NOT NULL,
	course_id INTEGER NOT NULL,
	version VARCHAR NOT NULL,
	text VARCHAR NOT NULL,
	CONSTRAINT pk_consentform PRIMARY KEY (id),
	CONSTRAINT fk_consentform_course_id FOREIGN KEY(course_id) REFERENCES courserun (id) ON DELETE CASCADE,
	CONSTRAINT uq_consentform_course_id_version UNIQUE (course_id, version)
);
INSERT INTO "consentform" VALUES(1,1,'made-up 学生','made-up 学生');
CREATE TABLE consolesession (
	id INTEGER NOT NULL,
	address_id INTEGER NOT NULL,
	secret_hash VARCHAR NOT NULL,
	started_at DATETIME NOT NULL,
	expires_at DATETIME NOT NULL,
	CONSTRAINT pk_consolesession PRIMARY KEY (id),
	CONSTRAINT fk_consolesession_address_id FOREIGN KEY(address_id) REFERENCES address (id) ON DELETE CASCADE,
	CONSTRAINT uq_consolesession_secret_hash UNIQUE (secret_hash)
);
INSERT INTO "consolesession" VALUES(1,1,'made-up 学生','2027-02-01 09:00:00.000000','2027-02-01 09:00:00.000000');
CREATE TABLE contact (
	id INTEGER NOT NULL,
	enrolment_id INTEGER NOT NULL,
	at DATETIME NOT NULL,
	kind VARCHAR NOT NULL,
	week INTEGER,
	text VARCHAR NOT NULL,
	open BOOLEAN NOT NULL, seen_at DATETIME, delay_told_at DATETIME, author VARCHAR DEFAULT '' NOT NULL, handled_by VARCHAR DEFAULT '' NOT NULL, message_key VARCHAR DEFAULT '' NOT NULL,
	CONSTRAINT pk_contact PRIMARY KEY (id),
	CONSTRAINT fk_contact_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolment (id) ON DELETE CASCADE
);
INSERT INTO "contact" VALUES(1,1,'2027-02-01 09:00:00.000000','made-up 学生',1,'made-up 学生',1,'2027-02-01 09:00:00.000000','2027-02-01 09:00:00.000000','made-up 学生','made-up 学生','made-up 学生');
CREATE TABLE courserun (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	code VARCHAR NOT NULL,
	folder VARCHAR NOT NULL,
	settings_text VARCHAR NOT NULL,
	paused BOOLEAN NOT NULL,
	seen_hash VARCHAR NOT NULL,
	changed_at DATETIME,
	roster_hash VARCHAR NOT NULL,
	tried VARCHAR NOT NULL,
	problem VARCHAR NOT NULL,
	restored_at DATETIME,
	lost_weeks JSON NOT NULL, id_questions JSON DEFAULT '[]' NOT NULL, sent_unconfirmed JSON DEFAULT '{}' NOT NULL, hosted BOOLEAN DEFAULT 0 NOT NULL,
	CONSTRAINT uq_courserun_code UNIQUE (code)
);
INSERT INTO "courserun" VALUES(1,'made-up 学生','made-up 学生','name = "Made-up"
id = "made-up"
weeks = 10
start = 2027-01-25
timezone = "UTC"
',1,'made-up 学生','2027-02-01 09:00:00.000000','made-up 学生','made-up 学生','made-up 学生','2027-02-01 09:00:00.000000','[]','[]','[]',1);
CREATE TABLE coursework (
	id INTEGER NOT NULL,
	enrolment_id INTEGER NOT NULL,
	record VARCHAR NOT NULL,
	uncertain BOOLEAN NOT NULL, scores JSON DEFAULT '[]' NOT NULL, mean FLOAT,
	CONSTRAINT pk_coursework PRIMARY KEY (id),
	CONSTRAINT fk_coursework_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolment (id) ON DELETE CASCADE,
	CONSTRAINT uq_coursework_enrolment_id UNIQUE (enrolment_id)
);
INSERT INTO "coursework" VALUES(1,1,'made-up 学生',1,'[]',0.25);
CREATE TABLE design (
	id INTEGER NOT NULL,
	course_id INTEGER NOT NULL,
	at DATETIME NOT NULL,
	settings_json VARCHAR NOT NULL, corrections_json VARCHAR DEFAULT '[]' NOT NULL,
	CONSTRAINT pk_design PRIMARY KEY (id),
	CONSTRAINT fk_design_course_id FOREIGN KEY(course_id) REFERENCES courserun (id) ON DELETE CASCADE,
	CONSTRAINT uq_design_course_id UNIQUE (course_id)
);
INSERT INTO "design" VALUES(1,1,'2027-02-01 09:00:00.000000','made-up 学生','made-up 学生');
CREATE TABLE draft (
	id INTEGER NOT NULL,
	course_id INTEGER NOT NULL,
	week INTEGER NOT NULL,
	rehearsal BOOLEAN NOT NULL,
	revision INTEGER NOT NULL,
	drafted_revision INTEGER NOT NULL,
	announced_at DATETIME,
	held BOOLEAN NOT NULL,
	approved_at DATETIME,
	released_at DATETIME,
	reported_at DATETIME,
	reminded_at DATETIME,
	doubts JSON NOT NULL,
	questions JSON NOT NULL,
	newly_marked JSON NOT NULL,
	clusters JSON NOT NULL,
	dendrogram JSON NOT NULL,
	input_hash VARCHAR NOT NULL,
	model_hash VARCHAR NOT NULL,
	templates_hash VARCHAR NOT NULL,
	content_hash VARCHAR NOT NULL, seen_at DATETIME, mistakes JSON DEFAULT '[]' NOT NULL, good_until DATETIME,
	CONSTRAINT pk_draft PRIMARY KEY (id),
	CONSTRAINT fk_draft_course_id FOREIGN KEY(course_id) REFERENCES courserun (id) ON DELETE CASCADE,
	CONSTRAINT uq_draft_course_id_week_rehearsal UNIQUE (course_id, week, rehearsal)
);
INSERT INTO "draft" VALUES(1,1,1,1,1,1,'2027-02-01 09:00:00.000000',1,'2027-02-01 09:00:00.000000','2027-02-01 09:00:00.000000','2027-02-01 09:00:00.000000','2027-02-01 09:00:00.000000','[]','[]','[]','[]','[]','made-up 学生','made-up 学生','made-up 学生','made-up 学生','2027-02-01 09:00:00.000000','[]','2027-02-01 09:00:00.000000');
CREATE TABLE enrolment (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	course_id INTEGER NOT NULL,
	role VARCHAR NOT NULL,
	student_id VARCHAR,
	name VARCHAR NOT NULL,
	email VARCHAR NOT NULL,
	wecom_id VARCHAR NOT NULL,
	section VARCHAR NOT NULL,
	left_week INTEGER,
	listed BOOLEAN NOT NULL,
	stopped_at DATETIME,
	arm VARCHAR,
	treatment VARCHAR, unidentified BOOLEAN DEFAULT 0 NOT NULL, wants_reminders BOOLEAN, only_attention BOOLEAN DEFAULT 0 NOT NULL,
	CONSTRAINT fk_enrolment_course_id FOREIGN KEY(course_id) REFERENCES courserun (id) ON DELETE CASCADE,
	CONSTRAINT uq_enrolment_course_id_student_id UNIQUE (course_id, student_id)
);
INSERT INTO "enrolment" VALUES(1,1,'made-up 学生','made-up 学生','made-up 学生','made-up 学生','made-up 学生','made-up 学生',1,1,'2027-02-01 09:00:00.000000','made-up 学生','made-up 学生',1,1,1);
CREATE TABLE entry (
	id INTEGER NOT NULL,
	draft_id INTEGER NOT NULL,
	enrolment_id INTEGER NOT NULL,
	treatment VARCHAR NOT NULL,
	risk FLOAT NOT NULL,
	verdict VARCHAR NOT NULL,
	cluster INTEGER,
	advice VARCHAR NOT NULL,
	language VARCHAR NOT NULL,
	wording VARCHAR NOT NULL,
	text VARCHAR NOT NULL,
	buttons VARCHAR NOT NULL,
	detail VARCHAR NOT NULL, attention VARCHAR DEFAULT '' NOT NULL, record VARCHAR DEFAULT '' NOT NULL,
	CONSTRAINT pk_entry PRIMARY KEY (id),
	CONSTRAINT fk_entry_draft_id FOREIGN KEY(draft_id) REFERENCES draft (id) ON DELETE CASCADE,
	CONSTRAINT fk_entry_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolment (id) ON DELETE CASCADE,
	CONSTRAINT uq_entry_draft_id_enrolment_id UNIQUE (draft_id, enrolment_id)
);
INSERT INTO "entry" VALUES(1,1,1,'made-up 学生',0.25,'made-up 学生',1,'made-up 学生','made-up 学生','made-up 学生','made-up 学生','made-up 学生','made-up 学生','made-up 学生','made-up 学生');
CREATE TABLE fact (
	id INTEGER NOT NULL,
	name VARCHAR NOT NULL,
	value VARCHAR NOT NULL,
	CONSTRAINT pk_fact PRIMARY KEY (id),
	CONSTRAINT uq_fact_name UNIQUE (name)
);
INSERT INTO "fact" VALUES(1,'made-up 学生','made-up 学生');
CREATE TABLE forgotten (
	id INTEGER NOT NULL,
	course_id INTEGER NOT NULL,
	token VARCHAR NOT NULL,
	email_token VARCHAR NOT NULL,
	arm VARCHAR,
	unreported BOOLEAN NOT NULL, name_token VARCHAR DEFAULT '' NOT NULL,
	CONSTRAINT pk_forgotten PRIMARY KEY (id),
	CONSTRAINT fk_forgotten_course_id FOREIGN KEY(course_id) REFERENCES courserun (id) ON DELETE CASCADE,
	CONSTRAINT uq_forgotten_course_id_token UNIQUE (course_id, token)
);
INSERT INTO "forgotten" VALUES(1,1,'made-up 学生','made-up 学生','made-up 学生',1,'made-up 学生');
CREATE TABLE incoming (
	id INTEGER NOT NULL,
	update_id BIGINT NOT NULL,
	received_at DATETIME NOT NULL,
	handled_at DATETIME,
	payload VARCHAR NOT NULL,
	CONSTRAINT pk_incoming PRIMARY KEY (id),
	CONSTRAINT uq_incoming_update_id UNIQUE (update_id)
);
INSERT INTO "incoming" VALUES(1,4503599627370496,'2027-02-01 09:00:00.000000','2027-02-01 09:00:00.000000','made-up 学生');
CREATE TABLE invitation (
	id INTEGER NOT NULL,
	code VARCHAR NOT NULL,
	course_id INTEGER NOT NULL,
	role VARCHAR NOT NULL,
	enrolment_id INTEGER,
	expires_at DATETIME NOT NULL,
	used_at DATETIME,
	CONSTRAINT pk_invitation PRIMARY KEY (id),
	CONSTRAINT fk_invitation_course_id FOREIGN KEY(course_id) REFERENCES courserun (id) ON DELETE CASCADE,
	CONSTRAINT fk_invitation_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolment (id) ON DELETE CASCADE,
	CONSTRAINT uq_invitation_code UNIQUE (code)
);
INSERT INTO "invitation" VALUES(1,'made-up 学生',1,'made-up 学生',1,'2027-02-01 09:00:00.000000','2027-02-01 09:00:00.000000');
CREATE TABLE link (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	enrolment_id INTEGER NOT NULL,
	address_id INTEGER NOT NULL,
	channel VARCHAR NOT NULL,
	linked_at DATETIME NOT NULL,
	agreed_at DATETIME,
	CONSTRAINT fk_link_address_id FOREIGN KEY(address_id) REFERENCES address (id) ON DELETE CASCADE,
	CONSTRAINT fk_link_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolment (id) ON DELETE CASCADE,
	CONSTRAINT uq_link_enrolment_id_channel UNIQUE (enrolment_id, channel)
);
INSERT INTO "link" VALUES(1,1,1,'made-up 学生','2027-02-01 09:00:00.000000','2027-02-01 09:00:00.000000');
CREATE TABLE message (
	id INTEGER NOT NULL,
	"key" VARCHAR NOT NULL,
	purpose VARCHAR NOT NULL,
	course_id INTEGER,
	enrolment_id INTEGER,
	address_id INTEGER,
	week INTEGER,
	priority INTEGER NOT NULL,
	state VARCHAR NOT NULL,
	reason VARCHAR NOT NULL,
	created_at DATETIME NOT NULL,
	not_before DATETIME NOT NULL,
	expires_at DATETIME NOT NULL,
	any_hour BOOLEAN NOT NULL,
	claimed_until DATETIME,
	parts_sent INTEGER NOT NULL,
	sent_at DATETIME,
	channel VARCHAR,
	remote_id VARCHAR,
	acknowledged_at DATETIME,
	reported BOOLEAN NOT NULL,
	in_doubt BOOLEAN NOT NULL,
	verdict VARCHAR,
	advice VARCHAR NOT NULL,
	language VARCHAR NOT NULL,
	replaces VARCHAR,
	buttons VARCHAR NOT NULL,
	text VARCHAR NOT NULL,
	attachment_name VARCHAR,
	attachment BLOB, topic VARCHAR DEFAULT '' NOT NULL, link_id INTEGER,
	CONSTRAINT pk_message PRIMARY KEY (id),
	CONSTRAINT fk_message_address_id FOREIGN KEY(address_id) REFERENCES address (id) ON DELETE SET NULL,
	CONSTRAINT fk_message_course_id FOREIGN KEY(course_id) REFERENCES courserun (id) ON DELETE CASCADE,
	CONSTRAINT fk_message_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolment (id) ON DELETE CASCADE,
	CONSTRAINT uq_message_key UNIQUE ("key")
);
INSERT INTO "message" VALUES(1,'made-up 学生','made-up 学生',1,1,1,1,1,'made-up 学生','made-up 学生','2027-02-01 09:00:00.000000','2027-02-01 09:00:00.000000','2027-02-01 09:00:00.000000',1,'2027-02-01 09:00:00.000000',1,'2027-02-01 09:00:00.000000','made-up 学生','made-up 学生','2027-02-01 09:00:00.000000',1,1,'made-up 学生','made-up 学生','made-up 学生','made-up 学生','made-up 学生','made-up 学生','made-up 学生',X'00FF','made-up 学生',1);
CREATE TABLE person (
	id INTEGER NOT NULL,
	language VARCHAR,
	current_enrolment_id INTEGER,
	pending VARCHAR,
	pending_until DATETIME,
	CONSTRAINT pk_person PRIMARY KEY (id),
	CONSTRAINT fk_person_current_enrolment_id FOREIGN KEY(current_enrolment_id) REFERENCES enrolment (id) ON DELETE SET NULL
);
INSERT INTO "person" VALUES(1,'made-up 学生',1,'made-up 学生','2027-02-01 09:00:00.000000');
CREATE TABLE placement (
	id INTEGER NOT NULL,
	enrolment_id INTEGER NOT NULL,
	section VARCHAR NOT NULL,
	late BOOLEAN NOT NULL,
	CONSTRAINT pk_placement PRIMARY KEY (id),
	CONSTRAINT fk_placement_enrolment_id FOREIGN KEY(enrolment_id) REFERENCES enrolment (id) ON DELETE CASCADE,
	CONSTRAINT uq_placement_enrolment_id UNIQUE (enrolment_id)
);
INSERT INTO "placement" VALUES(1,1,'made-up 学生',1);
CREATE TABLE postedform (
	id INTEGER NOT NULL,
	session_id INTEGER NOT NULL,
	form_hash VARCHAR NOT NULL,
	destination VARCHAR NOT NULL,
	outcome VARCHAR NOT NULL,
	at DATETIME NOT NULL,
	CONSTRAINT pk_postedform PRIMARY KEY (id),
	CONSTRAINT fk_postedform_session_id FOREIGN KEY(session_id) REFERENCES consolesession (id) ON DELETE CASCADE,
	CONSTRAINT uq_postedform_form_hash UNIQUE (form_hash)
);
INSERT INTO "postedform" VALUES(1,1,'made-up 学生','made-up 学生','made-up 学生','2027-02-01 09:00:00.000000');
CREATE TABLE reading (
	id INTEGER NOT NULL,
	course_id INTEGER NOT NULL,
	mark VARCHAR NOT NULL,
	syllabus VARCHAR NOT NULL,
	submissions_as_of JSON NOT NULL,
	reminder_days JSON NOT NULL,
	reminded VARCHAR NOT NULL, titles JSON DEFAULT '[]' NOT NULL,
	CONSTRAINT pk_reading PRIMARY KEY (id),
	CONSTRAINT fk_reading_course_id FOREIGN KEY(course_id) REFERENCES courserun (id) ON DELETE CASCADE,
	CONSTRAINT uq_reading_course_id UNIQUE (course_id)
);
INSERT INTO "reading" VALUES(1,1,'made-up 学生','made-up 学生','[]','[]','made-up 学生','[]');
CREATE TABLE receipt (
	id INTEGER NOT NULL,
	code VARCHAR NOT NULL,
	link_id INTEGER,
	url_hash VARCHAR NOT NULL,
	form_hash VARCHAR NOT NULL,
	at DATETIME NOT NULL,
	page VARCHAR NOT NULL,
	CONSTRAINT pk_receipt PRIMARY KEY (id),
	CONSTRAINT fk_receipt_link_id FOREIGN KEY(link_id) REFERENCES link (id) ON DELETE CASCADE,
	CONSTRAINT uq_receipt_code UNIQUE (code)
);
INSERT INTO "receipt" VALUES(1,'made-up 学生',1,'made-up 学生','made-up 学生','2027-02-01 09:00:00.000000','made-up 学生');
CREATE TABLE signinlink (
	id INTEGER NOT NULL,
	address_id INTEGER NOT NULL,
	secret_hash VARCHAR NOT NULL,
	destination VARCHAR NOT NULL,
	created_at DATETIME NOT NULL,
	expires_at DATETIME NOT NULL,
	CONSTRAINT pk_signinlink PRIMARY KEY (id),
	CONSTRAINT fk_signinlink_address_id FOREIGN KEY(address_id) REFERENCES address (id) ON DELETE CASCADE,
	CONSTRAINT uq_signinlink_secret_hash UNIQUE (secret_hash)
);
INSERT INTO "signinlink" VALUES(1,1,'made-up 学生','made-up 学生','2027-02-01 09:00:00.000000','2027-02-01 09:00:00.000000');
CREATE TABLE teacher (
	id INTEGER NOT NULL,
	address_id INTEGER NOT NULL,
	invited_at DATETIME NOT NULL,
	CONSTRAINT pk_teacher PRIMARY KEY (id),
	CONSTRAINT fk_teacher_address_id FOREIGN KEY(address_id) REFERENCES address (id) ON DELETE CASCADE,
	CONSTRAINT uq_teacher_address_id UNIQUE (address_id)
);
INSERT INTO "teacher" VALUES(1,1,'2027-02-01 09:00:00.000000');
CREATE TABLE writing (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	course_id INTEGER NOT NULL,
	at DATETIME NOT NULL,
	author VARCHAR NOT NULL,
	author_id INTEGER,
	group_kind VARCHAR NOT NULL,
	group_name VARCHAR NOT NULL,
	reported BOOLEAN NOT NULL,
	CONSTRAINT fk_writing_course_id FOREIGN KEY(course_id) REFERENCES courserun (id) ON DELETE CASCADE,
	CONSTRAINT fk_writing_author_id FOREIGN KEY(author_id) REFERENCES enrolment (id) ON DELETE SET NULL
);
INSERT INTO "writing" VALUES(1,1,'2027-02-01 09:00:00.000000','made-up 学生',1,'made-up 学生','made-up 学生',1);
CREATE INDEX ix_incoming_handled_at ON incoming (handled_at);
CREATE INDEX ix_call_course_id ON call (course_id);
CREATE INDEX ix_consentform_course_id ON consentform (course_id);
CREATE INDEX ix_draft_course_id ON draft (course_id);
CREATE INDEX ix_enrolment_course_id ON enrolment (course_id);
CREATE INDEX ix_forgotten_course_id ON forgotten (course_id);
CREATE INDEX ix_adjustment_draft_id ON adjustment (draft_id);
CREATE INDEX ix_adjustment_enrolment_id ON adjustment (enrolment_id);
CREATE INDEX ix_audit_course_id ON audit (course_id);
CREATE INDEX ix_audit_enrolment_id ON audit (enrolment_id);
CREATE INDEX ix_contact_enrolment_id ON contact (enrolment_id);
CREATE INDEX ix_entry_enrolment_id ON entry (enrolment_id);
CREATE INDEX ix_invitation_course_id ON invitation (course_id);
CREATE INDEX ix_invitation_enrolment_id ON invitation (enrolment_id);
CREATE INDEX ix_person_current_enrolment_id ON person (current_enrolment_id);
CREATE INDEX ix_address_person_id ON address (person_id);
CREATE INDEX ix_link_address_id ON link (address_id);
CREATE INDEX ix_link_enrolment_id ON link (enrolment_id);
CREATE INDEX ix_message_address_id ON message (address_id);
CREATE INDEX ix_message_due ON message (state, priority, not_before);
CREATE INDEX ix_message_enrolment_id ON message (enrolment_id);
CREATE INDEX ix_attempt_message_id ON attempt (message_id);
CREATE INDEX ix_receipt_link_id ON receipt (link_id);
CREATE INDEX ix_receipt_url_hash ON receipt (url_hash);
CREATE INDEX ix_signinlink_address_id ON signinlink (address_id);
CREATE INDEX ix_consolesession_address_id ON consolesession (address_id);
CREATE INDEX ix_postedform_session_id ON postedform (session_id);
CREATE INDEX ix_writing_course_id ON writing (course_id);
CREATE INDEX ix_writing_author_id ON writing (author_id);
CREATE INDEX ix_message_week ON message (course_id, purpose, state, week, acknowledged_at, verdict, enrolment_id);
CREATE INDEX ix_entry_ranking ON entry (draft_id, treatment, verdict, risk, enrolment_id, cluster);
CREATE INDEX ix_entry_attention ON entry (draft_id, treatment) WHERE attention != '';
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('courserun',1);
INSERT INTO "sqlite_sequence" VALUES('enrolment',1);
INSERT INTO "sqlite_sequence" VALUES('writing',1);
INSERT INTO "sqlite_sequence" VALUES('address',1);
INSERT INTO "sqlite_sequence" VALUES('link',1);
COMMIT;
