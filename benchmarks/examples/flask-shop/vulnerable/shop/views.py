"""The shop's pages."""

import marshal
from pathlib import Path

from flask import Flask, Response, jsonify, request, send_file

from shop.orders import Orders

app = Flask(__name__)
orders = Orders("shop.db")
INVOICES = Path("/var/shop/invoices")


@app.get("/orders")
def search() -> Response:
    customer = request.args.get("customer", "")
    return jsonify(orders.of_customer(customer.strip()))


@app.get("/orders/latest")
def latest() -> Response:
    return jsonify(orders.latest(int(request.args.get("count", "10"))))


@app.get("/invoice")
def invoice() -> Response:
    return send_file(INVOICES / request.args["name"])


@app.post("/basket")
def restore_basket() -> Response:
    return jsonify(marshal.loads(request.get_data()))
