# `signoff playbook check` finds mistakes, and `signoff playbook schema` lists every key.
format: 1
title: "Starter request"
prefix: STARTER

form:
  item: {type: text, label: What is it for?}
  amount: {type: money, currency: USD, min: 1, editable: true}

thresholds:
  values: {usual: 500, most: 5000}

rules:                               # The worst result wins, and a person decides.
  Amount:
    value: ${request.amount}
    refer_above: ${threshold.usual}
    decline_above: ${threshold.most}

review:
  channel: "#starter-approvals"
  stages:
    - reviewers: ["@starter-approvers"]
  expire_after: 3d

action:
  label: Record ${request.amount} for ${request.item}
  with:                              # The reviewer sees these, and exactly these are sent.
    item: ${request.item}
    amount: ${request.amount}
  run: {python: tools.record}
  look_up: {python: tools.find}
  delivered_when: ${found == action}
