import mock from "stripe-stateful-mock";

const { port } = JSON.parse(process.argv[2]);
mock.createExpressApp().listen(port, "127.0.0.1");
