-- A comment that ends like a statement;
INSERT INTO note (body)
  VALUES ('a; -- b');
INSERT INTO note (body) VALUES ('c'); -- A comment after a statement.
-- A last comment.
