// A wholesaler, with queries in the 22 shapes of TPC-H. The data and the wording are our own, so the results
// cannot be compared with published TPC-H figures.

const colours = "['amber', 'beige', 'coral', 'denim', 'ebony', 'fawn', 'grey', 'hazel', 'ivory', 'jade', 'khaki']";
const remark = (stream, usual, rare) =>
  `token(id, ${stream}, 9) || CASE WHEN pick(id, ${stream + 1}, 100) = 0 THEN '${rare}' ELSE '${usual}' END
    || token(id, ${stream + 2}, 9)`;
const vendorOf = (article, nth) => `(${article} + ${nth} * (rows_of(1e4) // 4 + 1)) % rows_of(1e4)`;
const dayOf = (sale) => `pick(${sale}, 40, 2400)`;
const asTime = (day) => `TIMESTAMP '2018-01-01' + to_days(CAST(${day} AS INTEGER))`;

export const tables = {
  lands: {
    select: "SELECT id AS land, 'Land ' || chr(CAST(65 + id AS INT)) AS land_name, id % 5 AS zone FROM range(25) t(id)",
  },
  zones: { select: "SELECT id AS zone, 'Zone ' || id AS zone_name FROM range(5) t(id)" },
  vendors: {
    select: `SELECT id AS vendor, 'Vendor ' || id AS vendor_name, pick(id, 1, 25) AS vendor_land,
      (pick(id, 2, 1100000) - 100000) / 100 AS vendor_balance, ${remark(3, " reliable ", " often late ")} AS review
      FROM range(rows_of(1e4)) t(id)`,
  },
  buyers: {
    select: `SELECT id AS buyer, 'Buyer ' || id AS buyer_name, pick(id, 10, 25) AS buyer_land,
      (10 + pick(id, 10, 25)) || '-' || pick(id, 11, 100000000) AS phone, token(id, 12, 15) AS street,
      (pick(id, 13, 1100000) - 100000) / 100 AS balance,
      one_of(id, 14, ['farms', 'hotels', 'mills', 'schools', 'shops']) AS trade FROM range(rows_of(1.5e5)) t(id)`,
  },
  articles: {
    select: `SELECT id AS article, one_of(id, 20, ${colours}) || ' ' || one_of(id, 21, ${colours}) || ' ' || id AS title,
      'Make ' || pick(id, 22, 25) AS make, 1 + pick(id, 23, 50) AS width,
      one_of(id, 24, ['offer', 'basic', 'grand', 'light', 'heavy', 'plain']) || ' ' || pick(id, 25, 5) || ' '
        || one_of(id, 26, ['oak', 'tin', 'wool', 'clay', 'glass']) AS kind,
      'Pack ' || pick(id, 27, 40) AS pack FROM range(rows_of(2e5)) t(id)`,
  },
  stock: {
    select: `SELECT id // 4 AS stock_article, ${vendorOf("id // 4", "(id % 4)")} AS stock_vendor,
      1 + pick(id, 30, 9999) AS on_hand, (100 + pick(id, 31, 99900)) / 100 AS cost FROM range(rows_of(2e5) * 4) t(id)`,
  },
  sales: {
    partitionedBy: "YEAR",
    select: `SELECT ${asTime(dayOf("id"))} AS __time, id * 4 AS sale, pick(id, 41, rows_of(1e5)) * 3 // 2 AS sale_buyer,
      one_of(id, 42, ['done', 'open']) AS phase, (90000 + pick(id, 43, 50000000)) / 100 AS total,
      1 + pick(id, 44, 5) AS urgency, ${remark(45, " as agreed in the call ", " rush with gift wrap ")} AS memo
      FROM range(rows_of(1.5e6)) t(id)`,
  },
  goods: {
    partitionedBy: "YEAR",
    select: `SELECT ${asTime("sent")} AS __time, parent * 4 AS of_sale, item, ${vendorOf("item", "pick(id, 52, 4)")} AS seller,
        1 + pick(id, 53, 50) AS units, (1 + pick(id, 53, 50)) * (90000 + item % 110000) / 100 AS amount,
        pick(id, 54, 11) / 100 AS rebate, pick(id, 55, 9) / 100 AS duty, one_of(id, 56, ['kept', 'lost', 'back']) AS fate,
        CASE WHEN sent > 1260 THEN 'new' ELSE 'old' END AS age, sent AS sent_day,
        ${dayOf("parent")} + 30 + pick(id, 57, 61) AS due_day, sent + 1 + pick(id, 58, 30) AS got_day,
        one_of(id, 59, ['air', 'barge', 'bike', 'post', 'rail', 'ship', 'van']) AS carrier
      FROM (SELECT *, ${dayOf("parent")} + 1 + pick(id, 50, 121) AS sent FROM (SELECT id, id // 7 AS parent,
        pick(id, 51, rows_of(2e5)) AS item FROM range(rows_of(1.5e6) * 7) t(id) WHERE id % 7 <= pick(id // 7, 49, 7)))`,
  },
};

const net = "amount * (1 - rebate)";
const during = (table, from, to) => `${table}.__time >= '${from}' AND ${table}.__time < '${to}'`;
const inZone = (land, zone) => `${land} = land AND lands.zone = zones.zone AND zone_name = 'Zone ${zone}'`;
const stockOfLand = "stock, vendors, lands WHERE stock_vendor = vendor AND vendor_land = land AND land_name = 'Land H'";
const prefixes = "SUBSTRING(phone, 1, 2) IN ('11', '14', '19', '22', '25', '28', '33')";

const shapes = [
  `SELECT fate, age, SUM(units), SUM(amount), SUM(${net}), SUM(${net} * (1 + duty)), AVG(units), AVG(amount), AVG(rebate),
    COUNT(*) FROM goods WHERE __time < '2024-08-01' GROUP BY 1, 2 ORDER BY 1, 2`,
  `SELECT vendor_balance, vendor_name, land_name, article, make, review FROM articles, vendors, stock, lands, zones
    WHERE article = stock_article AND vendor = stock_vendor AND width = 21 AND kind LIKE '%tin' AND ${inZone("vendor_land", 3)}
    AND cost = (SELECT MIN(cost) FROM stock, vendors, lands, zones WHERE article = stock_article AND vendor = stock_vendor
      AND ${inZone("vendor_land", 3)}) ORDER BY 1 DESC, 3, 2, 4 LIMIT 100`,
  `SELECT of_sale, SUM(${net}) AS income, sales.__time, urgency FROM buyers, sales, goods WHERE trade = 'mills'
    AND buyer = sale_buyer AND of_sale = sale AND sales.__time < '2021-04-10' AND goods.__time > '2021-04-10'
    GROUP BY 1, 3, 4 ORDER BY 2 DESC, 1 LIMIT 10`,
  `SELECT urgency, COUNT(*) FROM sales WHERE ${during("sales", "2019-07-01", "2019-10-01")}
    AND EXISTS (SELECT 1 FROM goods WHERE of_sale = sale AND due_day < got_day) GROUP BY 1 ORDER BY 1`,
  `SELECT land_name, SUM(${net}) FROM buyers, sales, goods, vendors, lands, zones WHERE buyer = sale_buyer AND of_sale = sale
    AND seller = vendor AND buyer_land = vendor_land AND ${inZone("vendor_land", 2)}
    AND ${during("sales", "2020-01-01", "2021-01-01")} GROUP BY 1 ORDER BY 2 DESC`,
  `SELECT SUM(amount * rebate) FROM goods WHERE ${during("goods", "2020-01-01", "2021-01-01")}
    AND rebate BETWEEN 0.035 AND 0.065 AND units < 25`,
  `SELECT a.land_name, b.land_name, EXTRACT(YEAR FROM goods.__time), SUM(${net}) FROM vendors, goods, sales, buyers, lands a, lands b
    WHERE vendor = seller AND sale = of_sale AND buyer = sale_buyer AND vendor_land = a.land AND buyer_land = b.land
    AND (a.land_name = 'Land C' AND b.land_name = 'Land K' OR a.land_name = 'Land K' AND b.land_name = 'Land C')
    AND ${during("goods", "2021-01-01", "2023-01-01")} GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`,
  `SELECT EXTRACT(YEAR FROM sales.__time), SUM(CASE WHEN origin.land_name = 'Land B' THEN ${net} ELSE 0 END) / SUM(${net})
    FROM articles, vendors, goods, sales, buyers, lands, lands origin, zones WHERE article = item AND vendor = seller
    AND of_sale = sale AND sale_buyer = buyer AND buyer_land = lands.land AND lands.zone = zones.zone AND zone_name = 'Zone 1'
    AND vendor_land = origin.land AND ${during("sales", "2021-01-01", "2023-01-01")} AND kind = 'basic 2 clay'
    GROUP BY 1 ORDER BY 1`,
  `SELECT land_name, EXTRACT(YEAR FROM sales.__time), SUM(${net} - cost * units) FROM articles, vendors, goods, stock, sales, lands
    WHERE vendor = seller AND stock_vendor = seller AND stock_article = item AND article = item AND sale = of_sale
    AND vendor_land = land AND title LIKE '% jade%' GROUP BY 1, 2 ORDER BY 1, 2 DESC`,
  `SELECT buyer, buyer_name, SUM(${net}), balance, land_name, street, phone FROM buyers, sales, goods, lands
    WHERE buyer = sale_buyer AND of_sale = sale AND ${during("sales", "2019-10-01", "2020-01-01")} AND fate = 'back'
    AND buyer_land = land GROUP BY 1, 2, 4, 5, 6, 7 ORDER BY 3 DESC, 1 LIMIT 20`,
  `SELECT stock_article, SUM(cost * on_hand) FROM ${stockOfLand} GROUP BY 1
    HAVING SUM(cost * on_hand) > (SELECT SUM(cost * on_hand) / 9000 FROM ${stockOfLand}) ORDER BY 2 DESC, 1`,
  `SELECT carrier, SUM(CASE WHEN urgency IN (1, 2) THEN 1 ELSE 0 END), SUM(CASE WHEN urgency > 2 THEN 1 ELSE 0 END)
    FROM sales, goods WHERE sale = of_sale AND carrier IN ('post', 'van') AND due_day < got_day AND sent_day < due_day
    AND got_day >= 730 AND got_day < 1095 GROUP BY 1 ORDER BY 1`,
  `SELECT n, COUNT(*) FROM (SELECT buyer, COUNT(sale) AS n FROM buyers LEFT JOIN sales ON buyer = sale_buyer
    AND memo NOT LIKE '%rush%wrap%' GROUP BY 1) t GROUP BY 1 ORDER BY 2 DESC, 1 DESC`,
  `SELECT 100 * SUM(CASE WHEN kind LIKE 'offer%' THEN ${net} ELSE 0 END) / SUM(${net}) FROM goods, articles
    WHERE item = article AND ${during("goods", "2021-09-01", "2021-10-01")}`,
  `WITH sold AS (SELECT seller, SUM(units * (10 + item % 7)) AS points FROM goods
    WHERE ${during("goods", "2022-01-01", "2022-04-01")} GROUP BY 1) SELECT vendor, vendor_name, points FROM vendors, sold
    WHERE vendor = seller AND points = (SELECT MAX(points) FROM sold) ORDER BY 1`,
  `SELECT make, kind, width, COUNT(DISTINCT stock_vendor) FROM stock, articles WHERE article = stock_article AND make <> 'Make 9'
    AND kind NOT LIKE 'light 3%' AND width IN (2, 7, 13, 21, 30, 34, 41, 48) AND stock_vendor NOT IN
    (SELECT vendor FROM vendors WHERE review LIKE '%often%late%') GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 500`,
  `SELECT SUM(amount) / 7 FROM goods, articles WHERE article = item AND make = 'Make 12' AND pack = 'Pack 5'
    AND units < (SELECT AVG(units) * 0.21 FROM goods WHERE item = article)`,
  `SELECT buyer_name, buyer, sale, sales.__time, total, SUM(units) FROM buyers, sales, goods WHERE sale IN
    (SELECT of_sale FROM goods GROUP BY 1 HAVING SUM(units) > 298) AND buyer = sale_buyer AND sale = of_sale
    GROUP BY 1, 2, 3, 4, 5 ORDER BY 5 DESC, 3 LIMIT 100`,
  `SELECT SUM(${net}) FROM goods, articles WHERE ${[3, 11, 19]
    .map(
      (n) => `article = item AND make = 'Make ${n}' AND pack IN ('Pack ${n}', 'Pack ${n + 1}', 'Pack ${n + 2}')
        AND units BETWEEN ${n} AND ${n + 10} AND width <= ${n + 2} AND carrier IN ('air', 'bike')`,
    )
    .join(" OR ")}`,
  `SELECT vendor_name FROM vendors, lands WHERE vendor_land = land AND land_name = 'Land D' AND vendor IN
    (SELECT stock_vendor FROM stock WHERE stock_article IN (SELECT article FROM articles WHERE title LIKE 'coral fawn%')
    AND on_hand > (SELECT SUM(units) * 0.5 FROM goods WHERE item = stock_article AND seller = stock_vendor
      AND ${during("goods", "2020-01-01", "2021-01-01")})) ORDER BY 1`,
  `SELECT vendor_name, COUNT(*) FROM vendors, goods late, sales, lands WHERE vendor = late.seller AND sale = late.of_sale
    AND phase = 'done' AND late.got_day > late.due_day AND vendor_land = land AND land_name = 'Land U'
    AND EXISTS (SELECT 1 FROM goods g WHERE g.of_sale = late.of_sale AND g.seller <> late.seller)
    AND NOT EXISTS (SELECT 1 FROM goods g WHERE g.of_sale = late.of_sale AND g.seller <> late.seller
      AND g.got_day > g.due_day) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 100`,
  `SELECT SUBSTRING(phone, 1, 2), COUNT(*), SUM(balance) FROM buyers WHERE ${prefixes}
    AND balance > (SELECT AVG(balance) FROM buyers WHERE balance > 0 AND ${prefixes})
    AND NOT EXISTS (SELECT 1 FROM sales WHERE sale_buyer = buyer) GROUP BY 1 ORDER BY 1`,
];

export const queries = {
  reports: Object.fromEntries(shapes.map((sql, index) => [`q${index + 1}`, { sql }])),
};
