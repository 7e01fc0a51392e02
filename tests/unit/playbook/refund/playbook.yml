format: 1
title: Customer refund
prefix: REFUND

form:
  order_id: {type: text, label: Order number}
  amount: {type: money, currency: USD, min: 0.01, editable: true}
  reason: {type: choice, options: [damaged, late, other]}

key: [order_id]

connections:
  shop: {url_env: SHOP_DATABASE_URL}
  payments: {url_env: PAYMENTS_URL, token_env: PAYMENTS_TOKEN}

evidence:
  order:
    sql: shop
    row: >
      select total - refunded as refundable, current_date - placed_on as age_days, revision
      from orders where id = :id
    with:
      id: ${request.order_id}
    max_age: 1d

thresholds:
  values: {usual_days: 30, last_day: 90}

rules:
  Amount:
    value: ${request.amount}
    decline_above: ${order.refundable}
  Days since order:
    value: ${order.age_days}
    refer_above: ${threshold.usual_days}
    decline_above: ${threshold.last_day}

review:
  channel: "#refunds"
  stages:
    - reviewers: [ana@example.com, raj@example.com]
    - reviewers: ["@finance"]
      quorum: 2
      when: ${request.amount > 500}
  remind_after: 4h
  expire_after: 2d

action:
  label: Refund order ${request.order_id}
  with:
    order_id: ${request.order_id}
    amount: ${request.amount}
    expected_revision: ${order.revision}   # 409 opens a new round
  run:
    http: payments
    post: /orders/${action.order_id}/refunds
    idempotency_header: Idempotency-Key
  look_up:
    http: payments
    get: /refunds/${operation_id}
  delivered_when: ${found.status == 'paid' && found.amount == action.amount}
