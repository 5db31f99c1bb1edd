CREATE TABLE invoices (
	number INTEGER NOT NULL,
	total NUMERIC NOT NULL,
	PRIMARY KEY (number)
)
