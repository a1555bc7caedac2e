/* A program with Python inside, whose script calls a function of the program's. */
#include <Python.h>

static volatile int turns;

static PyObject *host_work(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
        for (int i = 0; i < 100000; i++)
            turns = turns + 1;
    Py_RETURN_NONE;
}

static PyObject *make_module(void)
{
    static PyMethodDef methods[] = {{"work", host_work, METH_NOARGS, NULL}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "host", .m_methods = methods};
    return PyModule_Create(&module);
}

__attribute__((noinline)) static int run_script(void)
{
    return PyRun_SimpleString("import host\ndef plugin(): host.work()\nplugin()") != 0;
}

int main(void)
{
    PyImport_AppendInittab("host", make_module);
    Py_Initialize();
    int status = run_script();
    return Py_FinalizeEx() ? 1 : status;
}
