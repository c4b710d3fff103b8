//! What a draft is asked, and what it is not.

use itertools::Itertools;

use super::{questions, shop};

const COLUMN: &str =
    "## Data models\n\n`orders.shipped_at`: a nullable timestamp. The migration leaves old rows null.\n";

const API: &str = "## Data models\n\n`DELETE /orders/{id}` is for the order's owner. It returns 204, or a 404 error. \
                   It is additive.\n";

#[track_caller]
fn expect(cases: &[(&str, &str)]) {
    let workspace = shop();
    let asked = |draft| questions(&workspace, draft).iter().map(|it| it["kind"].as_str().unwrap()).join(" ");
    let wrong = cases.iter().map(|(draft, kinds)| (draft, *kinds, asked(draft))).filter(|it| it.1 != it.2);
    assert_eq!(wrong.collect_vec(), []);
}

#[test]
fn an_addition_that_the_code_has_is_asked_to_be_removed_first() {
    expect(&[
        ("Add `GET /orders/{id}`.", "removal-first data-models"),
        ("We will expose a new endpoint, GET /orders/:id, for clients.", "removal-first data-models"),
        ("## New routes\n\n| Method | Path |\n|-|-|\n| GET | /orders/{id} |\n", "removal-first data-models"),
        ("We need a `GET /orders/{id}` endpoint.", "removal-first data-models"),
        ("Add a route that returns one order: `GET /orders/{id}`.", "removal-first data-models"),
        ("Add this route:\n\n```\nGET /orders/{id}\n```", "removal-first data-models"),
        ("The app exposes `GET /orders/{id}`, and `find_order` is defined in `shop/orders.py`.", ""),
        ("Add docs describing the `orders` table and its columns.", ""),
        ("Add a test for `GET /orders/{id}` in `tests/test_views.py`.", ""),
        ("Add `DELETE /orders/{id}`.", "data-models"),
        ("Add a `DELETE` handler on `/orders/{id}`, beside `GET /orders/{id}`.", "data-models"),
        ("Add `GET /admin/orders/{id}`.", "data-models"),
        ("Add `GET /refunds`.", "data-models"),
        ("Add logging to `GET /orders/{id}`.", ""),
        ("Do not add `GET /orders/{id}` again.", ""),
        ("Add a helper `fetchOrder()` to `shop/orders.py`.", "removal-first"),
        ("Add `cancel_order()`, which calls `find_order()`.", ""),
        ("Add `Invoice.total()`.", ""),
        ("Create `shop/orders.py`.", "removal-first"),
        ("Add a `total` column to `orders`.", "removal-first data-models"),
    ]);
    let asked = questions(&shop(), "Add `GET /orders/{id}`.");
    assert!(
        asked[0]["observed"]
            .as_str()
            .unwrap()
            .contains("`/orders/<int:order_id>` (show_order, shop/views.py:7)")
    );
}

#[test]
fn a_name_that_the_code_lacks_is_asked_about_even_if_a_comment_has_it() {
    expect(&[
        ("Reuse `cancel_order()`.", "unknown-symbol"),
        ("It goes through `findOrder`.", "unknown-symbol"),
        ("Call `Basket.send_reminder()`.", "unknown-symbol"),
        ("Call `orders.find_orders()`.", "unknown-symbol"),
        ("It relies on `load_invoice`.", "unknown-symbol"),
        ("That is the job of `OrderService`.", "unknown-symbol"),
        ("Update find_ordr.", "unknown-symbol"),
        ("Edit shop/order.py.", "unknown-file"),
        ("Add `refund()` in `shop/order.py`.", "unknown-file"),
        ("Clients poll `GET /refunds` today.", "unknown-route"),
        ("Clients poll `GET /order/{id}` today.", "unknown-route"),
        ("Clients call `PUT /orders/{id}` today.", "unknown-route"),
        ("Read the `ordrs` table.", "unknown-table"),
        ("Sort by `orders.totl`.", "unknown-table"),
    ]);
}

#[test]
fn data_models_are_asked_for_when_and_only_when_tables_or_apis_change() {
    let column = "Add a `shipped_at` column to the `orders` table.\n\n";
    expect(&[
        (column, "data-models"),
        ("Add a column for the time of shipping.", "data-models"),
        ("The `orders` table gets a `note` column.", "data-models"),
        ("The `orders` table has a `total` column.", ""),
        ("Orders gain a new field, `orders.note`.", "data-models"),
        ("```sql\nALTER TABLE orders ADD COLUMN note TEXT;\n```", "data-models"),
        ("Add a `fields` parameter to `GET /orders/{id}`.", "data-models"),
        ("Add a table of contents to `README.md`.", ""),
        ("Add a Total column to the table on the orders page.", ""),
        (&format!("{column}{COLUMN}"), ""),
        (&format!("{column}{COLUMN}\n{COLUMN}"), "data-models"),
        (&format!("{column}## Data models\n\nA timestamp.\n"), "data-models"),
        (&format!("{column}```\n{COLUMN}```\n"), "data-models"),
        (&format!("Add `DELETE /orders/{{id}}`.\n\n{API}"), ""),
        (&format!("Add `POST /orders`.\n\n{}", API.replace("DELETE", "GET")), "data-models"),
        ("Add a table of contents.\n\n## Data models\n\nNone.\n", "data-models"),
    ]);
}

#[test]
fn a_sound_draft_raises_no_question() {
    let draft = "# Cancel an order

Today `GET /orders/{id}` (`show_order` in `shop/views.py:8`) returns `jsonify()` of `orders.find_order()`, e.g.
`GET /orders/42`. See https://example.org/docs/orders.html, and/or [the notes](notes/missing.md).

## Changes

- Add `DELETE /orders/{id}`, served by a new `cancel_order()` in `shop/cancel.py`.
- Create `shop/cancel.py` and `tests/test_cancel.py`.
- `cancel_order()` raises `ValueError` if `reason_code` is `None`, and uses `secrets.token_hex()` and `Basket.total`.
- Rename `Invoice.send_reminder` to `Invoice.remind`.

Run `pytest -q`; logs go to `/var/log/shop`.

## Out of scope

- `POST /refunds` and `refund_order()`.

";
    expect(&[(&format!("{draft}{API}"), "")]);
}
