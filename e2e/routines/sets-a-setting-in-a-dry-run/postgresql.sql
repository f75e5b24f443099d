CREATE TABLE t (difference int CHECK (difference = 0))
