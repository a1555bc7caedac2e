CREATE TABLE sale AS
  WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 600000)
  SELECT n AS id, n * 7919 % 5003 AS customer, printf('item %d', n * 104729 % 99991) AS item,
         n % 997 * 0.25 AS price
  FROM counter;
CREATE INDEX sale_by_item ON sale(item);
SELECT count(*), sum(total) FROM (SELECT sum(price) AS total FROM sale GROUP BY customer);
SELECT count(*) FROM sale AS one JOIN sale AS other USING (item) WHERE one.price < other.price;
